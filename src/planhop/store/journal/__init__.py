"""The append-only store of every run's events."""
