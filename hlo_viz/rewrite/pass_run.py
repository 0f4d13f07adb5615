"""How a real compiler's pass was run, so that it can be run again on another program."""

from typing import Literal, NamedTuple


class PassRun(NamedTuple):
    """One pass of one compiler.

    `pipeline` is as for mlir-opt, and `command` starts the tool. XLA always runs all of its passes.
    """

    compiler: Literal["jaxlib", "tool", "xla"]
    pipeline: str = ""
    command: tuple[str, ...] = ()
    seconds: float = 60
