"""OpenSearch, as the store's keyword index and as a home of the user's own documents."""
