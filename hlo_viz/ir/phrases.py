"""Small pieces of English for messages and explanations."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    """A number with its noun, as in "1 op" and "1,024 ops"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def joined_with_and(words: Sequence[str]) -> str:
    """The words as in "a, b and c"."""
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def type_in_words(thing: object) -> str:
    """What a wrong argument is, as in "a str" and "an array"."""
    name = "array" if hasattr(thing, "__array__") else type(thing).__name__
    return f"an {name}" if name[0] in "aeiouAEIOU" else f"a {name}"
