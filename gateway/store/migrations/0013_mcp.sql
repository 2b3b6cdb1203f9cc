-- The tools that each MCP server last listed.
CREATE TABLE mcp_listings (
    server   TEXT PRIMARY KEY,
    identity TEXT NOT NULL, -- A digest of its command or URL.
    tools    TEXT NOT NULL
);
