"""The whole program at one time, as a pass gave it back or a compiler dumped it."""

from collections.abc import Callable
from typing import NamedTuple

from ..errors import HloVizError
from ..ir import Module
from ..mlir.tools.tagged import TaggedModule
from .matching.differences import Difference, in_words
from .pass_run import PassRun


class Snapshot(NamedTuple):
    """The program after the step called `title`, or the error that ends the trace there.

    The step's explanation is `actor`, then what `describe` says it did. `pass_name` groups steps.
    """

    title: str
    module: Module | TaggedModule | HloVizError
    pass_name: str = ""
    actor: str = "This step"
    describe: Callable[[Difference], str] = in_words
    pass_run: PassRun | None = None
    # A clause on what else may have made the change, for a verdict that finds it wrong.
    doubt: str = ""
