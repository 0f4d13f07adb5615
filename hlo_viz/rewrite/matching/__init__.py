"""Finds which ops of one module live on in the next, so that separate modules become one history."""
