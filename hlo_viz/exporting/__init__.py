"""Writes what the stepper shows as files, with no browser."""
