"""A brand's conversations with its customers, as its staff see them. The runs are in the journal."""
