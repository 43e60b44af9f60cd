"""The MCP server, through which a coding agent uses the command line."""
