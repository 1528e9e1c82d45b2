"""The `Planhop` object, its settings, and the one place where its components are put together."""
