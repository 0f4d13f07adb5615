"""Draws a program's graphs, the morph between two of them, and the pictures of rewrites, all as marks."""
