"""Advice that names an option as its reader would pass it, and only if they can.

Messages are written deep inside, for a caller in Python. The command line, the magic, a widget or a
grader says with `offering` which options its own user has.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_offered: ContextVar[dict[str, str] | None] = ContextVar("offered", default=None)


@contextmanager
def offering(**forms: str) -> Iterator[None]:
    """Messages made inside name only these options, in these forms: `tile="--tile {}"`.

    `{}` is where a suggested value goes. `offering()` names none. It works as a decorator too.
    """
    token = _offered.set(forms)
    try:
        yield
    finally:
        _offered.reset(token)


def advice(sentence: str, otherwise: str = "", /, **option: object) -> str:
    """`advice("; try {}", tile=(2, 2))`, or `otherwise` for a reader who lacks the option.

    A value of `...` suggests none.
    """
    ((name, value),) = option.items()
    forms = _offered.get()
    if forms is None:
        shown = "..." if value is ... else repr(value).replace("'", '"')
        return sentence.replace("{}", f"{name}={shown}")
    if name not in forms:
        return otherwise
    shown = "" if value is ... else "x".join(map(str, value)) if isinstance(value, tuple) else str(value)
    return sentence.replace("{}", forms[name].replace("{}", shown).strip())
