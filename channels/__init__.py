"""Speaks each chat platform's wire. Internal: Homing has no Python API."""
