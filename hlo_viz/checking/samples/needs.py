"""Which values are worth sampling: those that the coming steps will ask for."""

from collections import defaultdict
from collections.abc import Sequence

from ...ir import Block, Type
from ...rewrite import Step
from ..programs.excerpts import inputs_of

# What keeping an array costs beside its elements.
OVERHEAD = 200
# The samples of one input that the steps in hand should need, if each block runs once.
_BYTES_PER_INPUT = 32 * 2**20


class SampleNeeds:
    """The values that the next few steps will ask for.

    `steps` are those from `start` on whose values fit in memory; for later ones the program runs again.
    `buffers` has the memrefs that each of their ops needs. A dynamic shape is taken to have `dynamic_size`.
    """

    def __init__(self, steps: Sequence[Step], start: int, dynamic_size: int) -> None:
        self.values: set[int] = set()
        self.buffers: defaultdict[int, set[int]] = defaultdict(set)
        self.steps, size = range(start, len(steps)), 0
        for index in self.steps:
            step = steps[index]
            if not step.rule:
                continue
            taken = inputs_of(step.edit)
            size += sum(_bytes_of(value.type, dynamic_size) for value in taken if value.id not in self.values)
            if size > _BYTES_PER_INPUT and index > start:
                self.steps = range(start, index)
                break
            for value in taken:
                if value.type.kind == "memref":
                    self.buffers[step.edit.root.id].add(value.id)
                else:
                    self.values.add(value.id)

    def among(self, block: Block) -> list[int]:
        defined = (*block.arguments, *(result for op in block.ops for result in op.results))
        return [value.id for value in defined if value.id in self.values]


def _bytes_of(type: Type, dynamic_size: int) -> int:
    if not type.has_dtype:
        return OVERHEAD
    return OVERHEAD + (type.size if type.is_static else dynamic_size) * type.dtype.itemsize
