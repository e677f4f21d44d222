"""Serving tools over the Model Context Protocol."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from memdesk.model.errors import MemdeskError


def serve(functions: Iterable[Callable[..., str]]) -> None:
    """Serve the tools until standard input ends."""
    server = MCPServer("memdesk", log_level="WARNING")
    for function in functions:
        server.add_tool(_explaining(function), description=inspect.getdoc(function), structured_output=False)
    server.run("stdio")


def _explaining(function: Callable[..., str]) -> Callable[..., str]:
    """Turn Memdesk's errors into ToolError, the only kind whose message the SDK passes to the model."""

    @wraps(function)
    def tool(*arguments: Any, **named: Any) -> str:
        try:
            return function(*arguments, **named)
        except MemdeskError as error:
            raise ToolError(str(error)) from error

    return tool
