"""Setting a shop up: what a model proposes from its export and help pages, and the file that keeps it."""
