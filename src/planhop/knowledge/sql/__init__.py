"""What the index does in the same way in SQLite and in PostgreSQL."""
