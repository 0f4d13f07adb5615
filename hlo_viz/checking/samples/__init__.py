"""The values that reach each step, so that most steps need no run of the whole program."""
