"""The files that documents came from, and the place in one that a citation names."""
