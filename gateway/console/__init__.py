"""The gateway's own HTTP port: the web console, and the socket that `homing chat` uses."""
