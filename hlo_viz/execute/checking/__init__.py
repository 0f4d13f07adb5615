"""The checker: did each step keep the program's meaning? `checker.py` says how it finds out."""
