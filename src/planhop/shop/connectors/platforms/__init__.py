"""Commerce platforms, each behind the embedded shop's interface."""
