"""What the command tells the shell."""

from enum import IntEnum


class Status(IntEnum):
    """The exit status. Only a miscompile gives 1, so that a script can tell it from bad input."""

    OK = 0
    MISCOMPILE = 1
    ERROR = 2
    UNCHECKED = 3
    INTERRUPTED = 130
    READER_LEFT = 141
