"""OpenClaw: Markdown memory in a workspace, and a database of sessions for each agent."""
