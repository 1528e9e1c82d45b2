"""Keeps documents and products current, on a schedule."""
