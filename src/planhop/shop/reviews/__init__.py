"""Reviews and comments, which anyone can read, and the replies to them."""
