import json
import os
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(sys.prefix, "node_modules/@modelcontextprotocol/server-memory/dist/index.js")


class MemoryServer:
    """The MCP reference memory server from npm, on one file."""

    def __init__(self, path):
        settings = os.environ | {"MEMORY_FILE_PATH": str(path)}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self._process = subprocess.Popen(["node", SCRIPT], env=settings, encoding="utf-8", **pipes)
        client = {"name": "test", "version": "1"}
        self._ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)

    def _ask(self, method, **params):
        print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), file=self._process.stdin)
        self._process.stdin.flush()
        return json.loads(self._process.stdout.readline())["result"]

    def call(self, tool, **arguments):
        """The text that the agent is given."""
        return self._ask("tools/call", name=tool, arguments=arguments)["content"][0]["text"]

    def graph(self):
        graph = json.loads(self.call("read_graph"))
        relations = [(each["from"], each["relationType"], each["to"]) for each in graph["relations"]]
        return {entity["name"]: entity["observations"] for entity in graph["entities"]}, relations

    def stop(self):
        self._process.communicate()
