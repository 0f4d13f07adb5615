"""The `hlo-viz` command."""

import io
import os
import sys
from collections.abc import Sequence

from ..errors import HloVizError
from ..flags import offering_flags
from .arguments import parse_arguments
from .status import Status


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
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
        print("hlo-viz: interrupted", file=sys.stderr)
        return Status.INTERRUPTED
    return status
