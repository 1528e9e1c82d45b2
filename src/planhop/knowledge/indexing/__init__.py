"""Adding and removing: from paths and URLs to what the index stores."""
