"""Conversations, facts, learned plans and the nearest-example index."""
