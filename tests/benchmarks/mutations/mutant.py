from collections.abc import Callable
from typing import NamedTuple

import hlo_viz as viz


class Mutant(NamedTuple):
    """A right rewrite with one change in `after`. `is_real()` tells by brute force whether that matters."""

    before: viz.Module
    after: viz.Module
    is_real: Callable[[], bool]
