"""What several pictures use. This is the one module of `pictures` that is no picture."""
