"""Small pieces of English for messages and explanations."""


def counted(count: int, noun: str) -> str:
    """A number with its noun, as in "1 op" and "1,024 ops"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
