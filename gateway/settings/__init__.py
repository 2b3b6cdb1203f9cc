"""homing.toml: its shape, and reading and editing it."""
