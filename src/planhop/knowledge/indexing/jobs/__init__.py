"""Indexing that is done by workers, which share nothing with its caller but the store."""
