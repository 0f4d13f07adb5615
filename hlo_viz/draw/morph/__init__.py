"""The animation from the graph before a step to the graph after it."""
