"""FLOPs and bytes, as a step's sentence and as the colours of a graph."""

from collections.abc import Callable
from typing import Literal

from ..draw.graph.overlays import costed_boxes, with_tints
from ..draw.graph.scene import Scene
from ..ir import Graph
from ..ir.cost import Cost, Costs
from ..ir.tables import amount
from ..rewrite import Step


def step_cost(step: Step, costs: Callable[[Graph], Costs]) -> tuple[str, str]:
    """The figures for the ops that a pattern replaced, or for the whole program, and what they leave out."""
    if step.error:
        return "", ""
    before = costs(step.graph_before).of(step.edit.root.id)
    after = Cost.total(costs(step.graph_after).of(op.id) for op in step.edit.ops)
    if not any((before.flops, before.bytes, after.flops, after.bytes)):
        return "", ""
    unknown = _unknown(before, after)
    scope = "Here" if step.rule else "In all"
    if set(before.unknown) != set(after.unknown):
        # The sides leave out different things, so their figures would tell of a change that is none.
        if before.unknown and after.unknown:
            return "", ""
        known, side = (after, "after") if before.unknown else (before, "before")
        figures = f"{_amount(known, 'flops')}, {_amount(known, 'bytes')}"
        return f"{scope}: {figures} {side}; the other side is not known.", unknown
    pairs = (f"{_amount(before, what)} → {_amount(after, what)}" for what in ("flops", "bytes"))
    return f"{scope}{', as far as known' if unknown else ''}: {', '.join(pairs)}.", unknown


def coloured(scene: Scene, costs: Costs, what: Literal["flops", "bytes"]) -> tuple[Scene, str]:
    """The scene with each box tinted by its share of the costliest, and what a `?` leaves out."""
    boxes = costed_boxes(scene, is_memory=what == "bytes")
    totals = {box.key: Cost.total(costs.of(op.id) for op in box.ops) for box in boxes}
    most = max((getattr(cost, what) for cost in totals.values()), default=0) or 1
    tints = {
        key: (getattr(cost, what) / most, _amount(cost, what) + ("?" if cost.unknown else ""))
        for key, cost in totals.items()
        if getattr(cost, what) or cost.unknown
    }
    return with_tints(scene, tints), _unknown(*totals.values())


def _amount(cost: Cost, what: str) -> str:
    return amount(cost.flops, "FLOP") if what == "flops" else amount(cost.bytes)


def _unknown(*costs: Cost) -> str:
    unknown = Cost.total(costs).unknown
    others = f" (and {len(unknown) - 1} more)" if len(unknown) > 1 else ""
    return f"Not known: {unknown[0]}{others}." if unknown else ""
