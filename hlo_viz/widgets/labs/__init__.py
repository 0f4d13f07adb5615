"""A lab for each rewrite: controls, a picture and the stepper."""
