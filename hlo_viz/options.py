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
    """Makes the messages inside name only these options, in these forms: `tile="--tile {}"`.

    `{}` is where a suggested value goes. `offering()` names none. It works as a decorator too.
    """
    token = _offered.set(forms)
    try:
        yield
    finally:
        _offered.reset(token)


def advice(sentence: str, otherwise: str = "", /, **option: object) -> str:
    """The sentence with the option in place of its `{}`, or `otherwise` for a reader who lacks the option.

    Call it as in `advice("; try {}", tile=(2, 2))`. A value of `...` suggests none.
    """
    ((name, value),) = option.items()
    forms = _offered.get()
    if forms is None:
        shown = "..." if value is ... else repr(value).replace("'", '"')
        return sentence.replace("{}", f"{name}={shown}")
    if name not in forms:
        return otherwise
    return sentence.replace("{}", forms[name].replace("{}", _as_a_word(value)).strip())


def as_typed(name: str) -> str:
    """An option's name as its reader types it: `scale` in Python, and `--scale` on the command line."""
    forms = _offered.get() or {}
    return forms.get(name, name).replace("{}", "").strip()


def in_python(sentence: str, otherwise: str = "") -> str:
    """Advice that only a caller in Python can follow, or `otherwise` for any other reader."""
    return sentence if _offered.get() is None else otherwise


def _as_a_word(value: object) -> str:
    """A value as it follows an option on the command line. A switch has none."""
    if value is ... or value is True:
        return ""
    return "x".join(map(str, value)) if isinstance(value, tuple) else str(value)
