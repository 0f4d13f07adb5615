"""Turns the chosen ops into boxes and wires: first a diagram, then a scene, then marks."""
