"""The HTTP server, its explorer, and the MCP server."""
