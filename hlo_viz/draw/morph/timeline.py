"""The slots of a step's animation: one for each stage of its pattern, then one in which erased ops go."""

from ...ir import Op
from ...rewrite import Step
from ..graph.labels import first_few


class Timeline:
    """When a step's stages play. The step takes from time 0 to 1, with a slot for each of `captions`."""

    def __init__(self, step: Step) -> None:
        self._step = step
        self._stages = sorted({step.stage_of(op) for op in step.created})
        stages = step.edit.stages
        self.captions = [stages[index].caption if stages else _growing(step) for index in self._stages]
        if step.erased or not self.captions:
            self.captions.append(_closing(step))

    def slot_of(self, op: Op) -> int:
        return self._stages.index(self._step.stage_of(op))

    def span(self, slot: int) -> tuple[float, float]:
        """When a slot starts and ends. -1 is the last."""
        count = len(self.captions)
        return slot % count / count, (slot % count + 1) / count


def _growing(step: Step) -> str:
    """The caption of a step that names no stages, for the slot in which its new ops appear."""
    if fusions := [op for op in step.created if op.name == "mhlo.fusion"]:
        home = fusions[0].attr("xla.name", "a fusion") if len(fusions) == 1 else "their fusion"
        return f"The ops move into {home}. One that is also needed elsewhere is copied."
    telling = [op for op in step.created if not (op.info.constant or op.is_terminator)]
    names = list(dict.fromkeys(op.name for op in telling or step.created))
    return f"Create {first_few(names, 3)}."


def _closing(step: Step) -> str:
    """The caption of the last slot."""
    erased, root, values = step.erased, step.edit.root, step.edit.values
    if step.error or not erased:
        return "Nothing is created or erased."
    if step.edit.redirections and any(map(step.graph_before.is_used, root.results)):
        taken = first_few([str(value) for value in values], 4)
        return f"Its users now take {taken}, and the old {root.name} is erased."
    return f"The old {root.name} is erased." if root.id == erased[0].id else "The replaced ops are erased."
