"""Compares two runs, and sorts out why elements differ."""
