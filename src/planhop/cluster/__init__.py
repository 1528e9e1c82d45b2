"""Temporal as the queue in front of `planhop worker` processes. It is told ids, and never any text."""
