"""The tools that each MCP server last listed."""

from gateway.store.database import Tx


def get(tx: Tx, server: str, identity: str) -> str | None:
    row = tx.execute("SELECT tools FROM mcp_listings WHERE server = ? AND identity = ?", (server, identity)).fetchone()
    return str(row["tools"]) if row else None


def put(tx: Tx, server: str, identity: str, tools: str) -> None:
    tx.execute("INSERT OR REPLACE INTO mcp_listings VALUES (?, ?, ?)", (server, identity, tools))
