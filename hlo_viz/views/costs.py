"""FLOPs and bytes, as a step's sentence and as the colours of a graph."""

from collections.abc import Callable
from typing import Literal

from ..draw.graph.overlays import with_tints
from ..draw.graph.scene import Box, Scene
from ..ir import Graph, Op
from ..ir.cost import Cost, Costs
from ..rewrite import Step


def step_cost(step: Step, costs: Callable[[Graph], Costs]) -> tuple[str, str]:
    """The figures for the ops that a pattern replaced, or for the whole program, and what they leave out."""
    if step.error:
        return "", ""
    before = costs(step.graph_before).of(step.edit.root.id)
    after = Cost.total(costs(step.graph_after).of(op.id) for op in step.edit.ops)
    if not any((before.flops, before.bytes, after.flops, after.bytes)):
        return "", ""
    pairs = (f"{_amount(before, what)} → {_amount(after, what)}" for what in ("flops", "bytes"))
    return f"{'Here' if step.rule else 'In all'}: {', '.join(pairs)}.", _unknown(before, after)


def coloured(scene: Scene, costs: Costs, what: Literal["flops", "bytes"]) -> tuple[Scene, str]:
    """Each box that pays for its own ops by its share of the costliest, and what that leaves out."""
    boxes = (box for box in scene.boxes.values() if box.ops and _pays(box, costs.graph, what))
    totals = {box.key: Cost.total(costs.of(op.id) for op in box.ops) for box in boxes}
    most = max((getattr(cost, what) for cost in totals.values()), default=0) or 1
    tints = {
        key: (getattr(cost, what) / most, _amount(cost, what))
        for key, cost in totals.items()
        if getattr(cost, what) or cost.unknown
    }
    return with_tints(scene, tints), _unknown(*totals.values())


def _pays(box: Box, graph: Graph, what: str) -> bool:
    """Ops compute, and the fusion or reduction that holds them moves the bytes."""
    if what == "flops":
        return not box.is_container
    if any(map(_keeps_values_in_registers, graph.ancestors(box.ops[0].id))):
        return False
    return not box.is_container or (box.kind == "holder" and _keeps_values_in_registers(box.ops[0]))


def _keeps_values_in_registers(op: Op) -> bool:
    return bool(op.regions and op.info.cost and not op.info.control_flow)


def _amount(cost: Cost, what: str) -> str:
    """A question mark follows a figure that is not all there is."""
    count, prefix = float(getattr(cost, what)), ""
    for larger in "kMGTPE":
        if count >= 999.5:
            count, prefix = count / 1000, larger
    return f"{count:.3g} {prefix}{'FLOP' if what == 'flops' else 'B'}{'?' * bool(cost.unknown)}"


def _unknown(*costs: Cost) -> str:
    unknown = Cost.total(costs).unknown
    others = f" (and {len(unknown) - 1} more)" * (len(unknown) > 1)
    return f"Not known: {unknown[0]}{others}." if unknown else ""
