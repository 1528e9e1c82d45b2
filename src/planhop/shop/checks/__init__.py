"""Conversations that are kept as checks, and how two replies are compared."""
