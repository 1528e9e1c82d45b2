"""What the owner has taught: answers, changes to help pages, and guidance."""
