"""`planhop worker`: does the jobs that Temporal hands out."""
