"""Facts about all the programs of a trace, which would be too slow to find out again for each step."""

import math
from collections.abc import Iterator
from functools import cached_property

from ..execute.interpreter import is_printer
from ..ir import FUNCTIONS, Graph, History, Op
from ..ir.hazards import hazards_of
from ..ir.op_info import info_of


class ProgramTraits:
    def __init__(self, history: History) -> None:
        self._history, self.module = history, history.module

    @cached_property
    def has_globals(self) -> bool:
        """Whether some global can be written to."""
        names = [name for name in self._history.by_name if name.endswith(".global")]
        return any(not op.attr("constant") for _, op in self._versions(names))

    @cached_property
    def has_outside_calls(self) -> bool:
        declared = (op for _, op in self._versions(list(FUNCTIONS)) if not op.regions[0].blocks)
        return any(not is_printer(op.attr("sym_name")) for op in declared)

    def has_poison(self, graph: Graph) -> bool:
        """Whether some op may give poison, at this time or an earlier one."""
        return self._first_poison <= graph.time

    @cached_property
    def _first_poison(self) -> float:
        versions = self._versions([name for name in self._history.by_name if info_of(name).hazards])
        times = (time for time, op in versions if any(each.kind == "poison" for each in hazards_of(op)))
        return min(times, default=math.inf)

    def _versions(self, names: list[str]) -> Iterator[tuple[int, Op]]:
        for name in names:
            for id in list(self._history.by_name.get(name, ())):
                yield from ((each.time, each.op) for each in self._history.versions[id] if each.op)
