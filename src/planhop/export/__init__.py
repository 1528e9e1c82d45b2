"""Answers and grids as files and as charts."""
