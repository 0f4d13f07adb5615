"""Runs a program for a mesh as one copy for each device."""
