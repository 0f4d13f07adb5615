"""The `hlo-viz` command."""

import io
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

from ..errors import HloVizError
from .status import Status

_INTERRUPTED = "hlo-viz: interrupted"


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    with _leaving_at_once():
        from ..flags import offering_flags
        from .arguments import parse_arguments
    try:
        flags = parse_arguments(arguments)
        with offering_flags(flags):
            status: Status = flags.command(flags)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python flushes once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Status.READER_LEFT
    except (HloVizError, OSError) as error:
        print(f"hlo-viz: error: {error}", file=sys.stderr)
        return Status.ERROR
    except KeyboardInterrupt:
        print(_INTERRUPTED, file=sys.stderr)
        return Status.INTERRUPTED
    return status


@contextmanager
def _leaving_at_once() -> Iterator[None]:
    """Makes Ctrl+C end the process, since an interrupt is lost or garbled while a compiled library loads."""

    def leave(*_: object) -> NoReturn:
        print(_INTERRUPTED, file=sys.stderr, flush=True)
        os._exit(Status.INTERRUPTED)

    usual = signal.signal(signal.SIGINT, leave)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
