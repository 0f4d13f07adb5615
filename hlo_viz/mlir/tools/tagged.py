"""What a real pass makes of a module whose ops and arguments carry our ids in their locations."""

import re
from functools import cached_property

from ...ir import Module
from ..reading.lifting import lift
from ..reading.naming import ParsedText

_TAG = re.compile(r'"__(\d+)"')
_ONLY_A_TAG = re.compile(r'loc\("__(\d+)"\)')


class TaggedModule:
    """A module as a pass gave it back, with the tags of the module that the pass was given.

    `given` and `made` are MLIR's generic text before and after the pass. `module` has ids of its own.
    """

    def __init__(self, given: str, made: str) -> None:
        self._given = given
        self.module, self._locations = lift(made, ParsedText("", ""))

    @cached_property
    def as_given(self) -> Module:
        """The module before the pass as MLIR prints it, with default attributes filled in."""
        return lift(self._given, ParsedText("", ""))[0]

    def own_tag(self, id: int) -> int:
        """The id that is all of an op's or an argument's location, or -1."""
        found = _ONLY_A_TAG.fullmatch(self._locations[id])
        return int(found[1]) if found else -1

    def tags(self, id: int) -> list[int]:
        """Every id in the location. A call site names the callee's op first."""
        return [int(tag) for tag in _TAG.findall(self._locations[id])]

    def has_lost_location(self, id: int) -> bool:
        return "unknown" in self._locations[id]
