"""The gateway's own HTTP port."""
