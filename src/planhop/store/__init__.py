"""Where things are kept: a folder of SQLite files, or PostgreSQL."""
