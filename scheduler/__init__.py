"""Says when things are due. Internal: Homing has no Python API."""
