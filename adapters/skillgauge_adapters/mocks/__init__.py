"""Stand-ins for programs, MCP servers and web hosts, with one matcher and one log of calls."""
