"""Which ops, blocks and values of one module live on in another."""

from ...ir import Block, Op, Value
from .module_index import ModuleIndex


class Pairing:
    """Tables that lead from each op, block and value of `new` to what it was in `old`.

    `origins` has, for an unpaired op, the old ops that it came from, the main one first.
    """

    def __init__(self, old: ModuleIndex, new: ModuleIndex) -> None:
        self.old, self.new = old, new
        self.ops: dict[Op, Op] = {}
        self.blocks: dict[Block, Block] = {}
        self.values: dict[Value, Value] = {}
        self.origins: dict[Op, list[Op]] = {}
        # Paired ops that differ from their old selves only in how the attributes are spelt.
        self.respelt: set[Op] = set()

    def name_for(self, value: Value, id: int) -> str:
        """What a value that is new, and gets this id, would like to be called."""
        return value.name
