"""Reads text, bytes and files as modules, and says what is wrong with those that it refuses."""
