"""Real clients of the memory tools."""

import json
import os

# Its client keeps the stderr of the first import. During a test that could be capsys's, which is no file.
import mcp.client.stdio

from tests.support.frameworks import load, run
from tests.support.helpers import PROGRAM


def _mcp_client(arguments):
    return mcp.Client(
        mcp.StdioServerParameters(command=str(PROGRAM), args=["mcp", *map(str, arguments)], env=dict(os.environ))
    )


def mcp_offer(arguments):
    """Returns what `memdesk mcp` says of itself, and its tools."""

    async def ask():
        async with _mcp_client(arguments) as client:
            return client.server_info, (await client.list_tools()).tools

    return run(ask())


def mcp_calls(arguments, *calls):
    """Returns the tools that `memdesk mcp` offers, and whether each call failed and what it said."""

    async def use():
        async with _mcp_client(arguments) as client:
            tools = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
            results = [await client.call_tool(name, given) for name, given in calls]
        return tools, [(result.is_error, result.content[0].text) for result in results]

    return run(use())


def agent_calls(tools, *calls):
    """One Agents SDK run, whose scripted model makes these calls. Returns what the tools answered."""
    agents, testing = load("agents"), load("agents.testing")
    steps = [[testing.function_call(name, json.dumps(given), call_id=f"c{n}")] for n, (name, given) in enumerate(calls)]
    model = testing.ScriptedModel([*steps, [testing.assistant_message("Done.")]])
    agent = agents.Agent(name="lab", model=model, tools=list(map(agents.function_tool, tools.functions())))
    result = run(agents.Runner.run(agent, "Go on", max_turns=20))
    return [item.output for item in result.new_items if item.type == "tool_call_output_item"]
