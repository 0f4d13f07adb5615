"""Chooses which ops have a box and which share one, so that a graph fits its room."""
