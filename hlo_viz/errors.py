"""What hlo_viz raises for bad input."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager


class HloVizError(Exception):
    """Base of every error that bad input causes."""


class LimitError(HloVizError):
    """The input is valid, but past one of the documented limits."""


class NoSuchStepError(HloVizError, IndexError):
    """Code asked a trace for a step that it lacks."""


class AttributeLookupError(HloVizError, LookupError):
    """Code asked an op for an attribute that it lacks. The fault is that code's, and not the program's."""


@contextmanager
def writing(what: object) -> Iterator[None]:
    """Turns the system's refusal to write into an error that names `what` and the cause."""
    try:
        yield
    except OSError as error:
        cause = "the disk is full" if error.errno == errno.ENOSPC else error.strerror or error
        raise HloVizError(f"cannot write {what}: {cause}") from None
