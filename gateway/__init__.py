"""Joins channels, memory and the scheduler into one running bot. Internal: Homing has no Python API."""
