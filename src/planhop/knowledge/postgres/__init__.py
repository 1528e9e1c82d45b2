"""The index in PostgreSQL: full text under our own BM25, and pgvector."""
