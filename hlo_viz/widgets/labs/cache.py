"""`viz.CacheLab`."""

from functools import lru_cache
from typing import Any

import traitlets

from ... import passes
from ...draw.pictures.cache.grids import MAX_SIDE
from ...draw.pictures.cache.replay import Model
from ...errors import HloVizError
from ...execute.accesses import Accesses, accesses_of
from ...execute.cache import Cache
from ...gallery.loop_nests import KERNELS, loop_nest
from ...passes.tracing import trace
from ...rewrite import Trace
from ...views.messages import LabControl
from ...views.server import TraceServer
from ..base import Json
from ..lab import Lab

_ORDERS = ("ijk", "ikj", "jik", "jki", "kij", "kji")
_PLOTTED = (1, 2, 3, 4, 6, 8, 12, 16)
_RANGES = {"size": (4, MAX_SIDE), "tile": (1, MAX_SIDE), "lines": (2, 32), "per_line": (1, 8)}
_F32 = 4


def _slider(name: str, label: str) -> LabControl:
    return LabControl(name=name, label=label, kind="slider", low=_RANGES[name][0], high=_RANGES[name][1])


class CacheLab(Lab):
    """Reorders a nest of loops, and plays its accesses through a model of a cache.

    `kernel` is "transpose", "matmul" or "stencil", on arrays of `size` by `size`, from 4 to 16. `order` puts
    its loops in order from the outermost in, as in "jik"; only matmul has a k, and the others pass it over.
    `tile` goes from 1, which keeps the order, to 16. The cache has 2 to 32 `lines`, of 1 to 8 numbers
    `per_line`.

    The bars give the misses for several sizes of tile, each from a run of its own. A run of more than 128
    accesses speeds up after its first 48.

    Outside the lab, a line holds 4 elements, and there are as many lines as the longest dimension has
    elements, from 4 to 32. The picture draws a corner of up to 16x16 of the 3 most used buffers, but counts
    every access. It refuses a run of more than 200,000.
    """

    kernel = traitlets.Enum(KERNELS, "transpose").tag(sync=True)
    size = traitlets.Int(8).tag(sync=True)
    order = traitlets.Enum((*_ORDERS, "ij", "ji"), "ijk").tag(sync=True)
    tile = traitlets.Int(4).tag(sync=True)
    lines = traitlets.Int(8).tag(sync=True)
    per_line = traitlets.Int(4).tag(sync=True)
    controls = (
        LabControl(name="kernel", label="Loops", kind="select", options=list(KERNELS)),
        _slider("size", "Size"),
        LabControl(name="order", label="Order", kind="select", options=list(_ORDERS)),
        _slider("tile", "Tile"),
        _slider("lines", "Cache lines"),
        _slider("per_line", "Numbers a line"),
    )

    def __init__(self, kernel: str = "transpose", **traits: Any) -> None:
        super().__init__(kernel=kernel, **traits)

    @traitlets.validate("order")
    def _as_in_the_menu(self, proposal: Json) -> str:
        return str(proposal["value"]).ljust(3, "k")

    def _build(self) -> TraceServer:
        for name, (low, high) in _RANGES.items():
            if not low <= getattr(self, name) <= high:
                raise HloVizError(f"{name} goes from {low} to {high}, but is {getattr(self, name)}")
        order = self.order if self.kernel == "matmul" else self.order.replace("k", "")
        nest, model = (self.kernel, self.size, order), Model(self.lines, self.per_line * _F32)
        tiles = sorted({self.tile, *(tile for tile in _PLOTTED if tile <= self.size)})
        misses = {tile: Cache(*model).misses(_accesses(*nest, tile).order) for tile in tiles}
        reordered = _reordered(*nest, self.tile)
        # Tiles of 1 keep the order, so that run stands for the nest before tiling.
        runs = {len(reordered) - 1: [_accesses(*nest, 1), _accesses(*nest, self.tile)]}
        settings: dict[str, Any] = {"cache": model, "runs": runs, "tile": self.tile, "misses_by_tile": misses}
        if len(reordered) > 1:
            written = Cache(*model).misses(_accesses(self.kernel, self.size, "".join(sorted(order)), 1).order)
            note = f"Before has the order {order}, from step 1. As written, it misses {written:,} times."
            settings["notes"] = {1: [note]}
        return TraceServer(reordered, settings=settings)

    def _first_step(self, server: TraceServer) -> int:
        return len(server.trace) - 1

    def _trace_again(self, change: Json) -> None:
        """Traces again, and after a new order or tile goes to the step that makes it."""
        with self.hold_sync():
            super()._trace_again(change)
            if change["name"] in ("order", "tile") and not self._problem:
                self.step = 0 if change["name"] == "order" else len(self.trace) - 1


def _reordered(kernel: str, size: int, order: str, tile: int) -> Trace:
    return trace(loop_nest(kernel, size), passes.interchange_loops(*order), passes.tile_loops(tile))


@lru_cache(maxsize=2 * len(_PLOTTED))
def _accesses(kernel: str, size: int, order: str, tile: int) -> Accesses:
    """A nest's accesses. They are kept, since only a new size, order or kernel needs new runs."""
    return accesses_of(_reordered(kernel, size, order, tile).result)
