"""Makes up inputs: seeded ones, a careful tester's, and plainer ones that still show a difference."""
