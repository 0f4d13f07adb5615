"""`viz.UnrollLab`."""

import math
from collections.abc import Sequence
from typing import Any

import traitlets

from ... import passes
from ...draw.pictures.unroll import MAX_RANK
from ...errors import HloVizError
from ...mlir.reading.programs import parse
from ...passes.tiling import Sizes, as_tile, by, cut
from ...passes.tracing import trace
from ...views.messages import LabControl
from ...views.server import TraceServer
from ..base import Json
from ..lab import Lab

_CHAIN = (
    ("diff", "arith.subf %a, %b"),
    ("size", "math.absf %diff"),
    ("root", "math.sqrt %size"),
    ("up", "math.ceil %root"),
)
_STEPS_WITH_OFFSETS = ("fork_to_slices", "join_to_inserts")
# The lab traces and runs again on each key press.
_MAX_TILES, _MAX_ELEMENTS = 256, 2**20


class _SizesTrait(traitlets.TraitType[Sizes, Any]):
    """A shape or a tile. Any whole numbers pass, so that the lab can say in place what is wrong with them."""

    info_text = "whole numbers, as in (4, 6)"

    def validate(self, owner: Any, value: Any) -> Sizes:
        is_typed = isinstance(value, list | tuple) and all(type(size) is int for size in value)
        try:
            return tuple(value) if is_typed else as_tile(value)
        except HloVizError:
            self.error(owner, value)


class UnrollLab(Lab):
    """Unrolls a `chain` of 1 to 4 elementwise ops, on vectors of `shape`, into tiles of `tile`.

    The shape has up to 2**20 elements and rank 16. The tile must divide it into 2 to 256 tiles, and a shorter
    tile gets leading ones. The chain is subf, absf, sqrt and ceil. `buggy` takes the pass that puts a tile at
    index x factor, where index x tile size is right.

    Any stepper draws the same for an unrolling step. Above rank 2, the last two dimensions make a slab, and
    the first 6 slabs stand side by side. Up to 8 tiles get a lane, and up to 128 a colour. A vector of up to
    1,024 elements shows its numbers, or where they don't fit, shades by size.
    """

    shape = _SizesTrait((4, 6)).tag(sync=True)
    tile = _SizesTrait((2, 3)).tag(sync=True)
    chain = traitlets.Int(2).tag(sync=True)
    buggy = traitlets.Bool(False).tag(sync=True)
    controls = (
        LabControl(name="shape", label="Shape", kind="sizes"),
        LabControl(name="tile", label="Tile", kind="sizes"),
        LabControl(name="chain", label="Ops in the chain", kind="slider", low=1, high=len(_CHAIN)),
        LabControl(name="buggy", label="Buggy pass", kind="toggle"),
    )

    def __init__(
        self,
        shape: Sequence[int] | int = (4, 6),
        tile: Sequence[int] | int = (2, 3),
        chain: int = 2,
        buggy: bool = False,
        **traits: Any,
    ) -> None:
        super().__init__(shape=shape, tile=tile, chain=chain, buggy=buggy, **traits)

    def _build(self) -> TraceServer:
        _require_a_tiling(self.shape, self.tile)
        if not 1 <= self.chain <= len(_CHAIN):
            raise HloVizError(f"chain goes from 1 to {len(_CHAIN)} ops, but is {self.chain}")
        unroll = (passes.buggy if self.buggy else passes).unroll_vectors(self.tile)
        return TraceServer(
            trace(parse(_program(self.shape, self.chain)), unroll), settings={"buggy": self.buggy}
        )

    def _first_step(self, server: TraceServer) -> int:
        """With the bug, the lab starts at the first step that can show it."""
        with_offsets = (step.index for step in server.trace if step.pattern in _STEPS_WITH_OFFSETS)
        return next(with_offsets, 0) if self.buggy else 0

    def _trace_again(self, change: Json) -> None:
        with self.hold_sync():
            super()._trace_again(change)
            is_bug_new = change["name"] == "buggy" and self.buggy and not self._problem
            if is_bug_new and self.trace[self.step].pattern not in _STEPS_WITH_OFFSETS:
                self._show_trace(self._server, self._first_step(self._server))


def _require_a_tiling(shape: Sizes, tile: Sizes) -> None:
    for name, sizes, example in (("shape", shape, "4x6"), ("tile", tile, "2x3")):
        if not sizes or min(sizes) < 1:
            raise HloVizError(
                f"{name} takes sizes of 1 or more, as in {example}, but is {by(sizes) or 'empty'}"
            )
    if len(shape) > MAX_RANK or math.prod(shape) > _MAX_ELEMENTS:
        limit = f"{_MAX_ELEMENTS:,} elements and rank {MAX_RANK}"
        raise HloVizError(f"the shape {by(shape)} is past the lab's limit of {limit}")
    count = cut(shape, tile).count
    if count == 1:
        raise HloVizError(f"the tile {by(tile)} is the whole vector, so there is nothing to unroll")
    if count > _MAX_TILES:
        made = f"{by(shape)} in tiles of {by(tile)} makes {count:,} tiles"
        raise HloVizError(f"{made}, past the lab's limit of {_MAX_TILES}; choose a larger tile")


def _program(shape: Sizes, length: int) -> str:
    type, chain = f"vector<{by(shape)}xf32>", _CHAIN[:length]
    body = "".join(f"  %{name} = {op} : {type}\n" for name, op in chain)
    return (
        f"func.func @main(%a: {type}, %b: {type}) -> {type} {{\n{body}  return %{chain[-1][0]} : {type}\n}}\n"
    )
