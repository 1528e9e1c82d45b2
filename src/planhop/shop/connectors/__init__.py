"""Vendors' services, each behind an interface that the rest of the shop declares."""
