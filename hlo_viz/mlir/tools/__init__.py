"""Runs real passes: those of jaxlib, and those of an outside tool."""
