"""Real compilers and their dumps, as traces."""
