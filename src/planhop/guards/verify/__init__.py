"""`planhop verify`: which sentences of an English text its source does not support."""
