"""What the boxes of a graph say: names, labels and code."""
