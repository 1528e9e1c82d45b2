"""A shop in the store itself, for trying things out and for those who have no platform."""
