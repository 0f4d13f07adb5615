"""`viz.cache_misses`: a model of a cache, fed with the loads and stores of a real run."""

from collections import OrderedDict
from collections.abc import Iterable
from numbers import Integral
from typing import Any

from ..errors import HloVizError
from ..ir import Module
from ..rewrite.driver import require_module
from .accesses import MAX_ACCESSES, Access, accesses_of

# A buffer's number, and which of its lines it is.
Line = tuple[int, int]


class Cache:
    """A cache in which any line can go in any slot, and the one that was used least recently makes room."""

    def __init__(self, lines: int, line: int) -> None:
        self.lines, self.line = lines, line
        # The slot of each line that is held, from the least recently used on.
        self.held: OrderedDict[Line, int] = OrderedDict()

    def touch(self, access: Access) -> int:
        """Makes one access, and returns how many lines had to be fetched. An element may straddle two."""
        held, fetched, (buffer, byte, size, _, _) = self.held, 0, access
        for number in range(byte // self.line, (byte + size - 1) // self.line + 1):
            line = buffer, number
            if line in held:
                held.move_to_end(line)
                continue
            slot = len(held)
            if slot == self.lines:
                _, slot = held.popitem(last=False)
            held[line] = slot
            fetched += 1
        return fetched

    def misses(self, accesses: Iterable[Access]) -> int:
        return sum(map(self.touch, accesses))


def cache_misses(
    module: Module,
    *arrays: Any,
    size: int = 1024,
    line: int = 64,
    entry: str | None = None,
    max_accesses: int = MAX_ACCESSES,
) -> int:
    """How many lines a cache of `size` bytes, in lines of `line` bytes, fetches in one run of the program.

    The cache is a model: it starts empty, is fully associative, and drops the least recently used line. A
    store counts as a load does, nothing is prefetched, and each buffer starts on a line. Without `arrays`,
    the arguments are zeros. The `arrays` are not written to.

    A scalar load or store is one access, a vector's is one for each element, and `memref.copy` makes a load
    and a store for each element. Any other op that touches a buffer, such as `linalg.matmul`, is refused. So
    is a run of more than `max_accesses`.
    """
    for name, number in ("size", size), ("line", line), ("max_accesses", max_accesses):
        if not isinstance(number, Integral) or isinstance(number, bool) or number < 1:
            raise HloVizError(f"{name} is a whole number of 1 or more, not {number!r}")
    if size % line:
        raise HloVizError(f"a cache holds whole lines, but size={size} is no multiple of line={line}")
    accesses = accesses_of(require_module(module), arrays, entry, max_accesses)
    if not accesses.buffers:
        raise HloVizError(
            "the program has no buffers, so it has no addresses: a tensor says nothing of where it lies. "
            "Bufferize it, which turns its tensors into buffers, and lower it to loops of loads and stores. "
            "mlir-opt does so with one-shot-bufferize and convert-linalg-to-affine-loops"
        )
    return Cache(size // line, line).misses(accesses.order)
