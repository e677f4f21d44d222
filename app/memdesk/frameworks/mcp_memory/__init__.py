"""The MCP reference memory server."""
