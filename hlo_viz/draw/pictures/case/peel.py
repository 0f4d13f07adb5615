"""A case as it turns into nested ifs, and the path of each index through it, before and after a step."""

from dataclasses import dataclass

from ...ir import Graph, Op
from ...rewrite import Step, Trace
from ..labels import value_label

Context = Json = dict
from .case_runs import Choice, Outcome, run_both

_PAST_THE_ENDS = 2
_MAX_NAMED_OPS = 3
_MAX_LIT_OPS = 64


@dataclass(frozen=True)
class _Test:
    """The ops that one peel made."""

    constant: Op
    compare: Op
    extract: Op
    if_: Op

    @staticmethod
    def of(roles: dict[str, tuple[Op, ...]]) -> "_Test":
        return _Test(*(roles[name][0] for name in ("number", "compare", "test", "if")))

    @property
    def number(self) -> int:
        return int(self.constant.attr("value"))

    @property
    def ids(self) -> list[int]:
        return [op.id for op in (self.constant, self.compare, self.extract, self.if_)]


def make(context: Context, step: Step, options: Json) -> Json:
    peels = _peels_up_to(context.trace, step)
    case, root = peels[0].edit.root, step.edit.root
    first = case.attr("first", 0)
    blocks = [region.block.id for region in case.regions]
    tests = [_Test.of(peel.roles) for peel in peels if "if" in peel.roles]
    indices = range(max(first - _PAST_THE_ENDS, -(2**31)), min(first + len(blocks) + _PAST_THE_ENDS, 2**31))
    before, after = _choices(step, peels[0], blocks)
    outcomes, others = run_both(context.judge, step, before, after, indices)
    rest = next(iter(step.roles.get("rest", ())), None)

    def path(outcome: Outcome) -> Json:
        made = [test for test in tests if outcome.recording.counts[test.compare.id]]
        # An only branch is inlined, so its block is gone.
        taken = next((j for j, block in enumerate(blocks) if outcome.recording.block_counts[block]), 0)
        return {
            "branch": first + taken,
            "comparisons": len(made),
            "matched": any(outcome.recording.values[test.extract.result.id] for test in made),
            "result": outcome.result,
        }

    return {
        "index": str(root.operands[0]),
        "branches": [_branch(step, first + j, block) for j, block in enumerate(blocks)],
        "tests": [{"number": test.number, "ops": test.ids} for test in tests],
        "before": {"tests": len(peels) - 1, "case": {"op": root.id, "name": root.short_name}},
        "after": {"tests": len(tests), "case": rest and {"op": rest.id, "name": rest.short_name}},
        "runs": [
            {"index": index, "before": path(old), "after": path(new)}
            for index, (old, new) in zip(indices, outcomes, strict=True)
        ],
        "given": [f"{value} = {value_label(x, 24)}" for value, x in list(others.items())[:_MAX_NAMED_OPS]],
    }


def _peels_up_to(trace: Trace, step: Step) -> list[Step]:
    """The steps that have peeled this case so far, as far back as their tests still stand."""
    peels = [step]
    while maker := trace.maker(peels[0].edit.root.id):
        is_a_peel = any(op.id == peels[0].edit.root.id for op in maker.roles.get("rest", ()))
        if not is_a_peel or any(op.id not in step.graph_before for op in maker.edit.ops):
            break
        peels.insert(0, maker)
    return peels


def _choices(step: Step, first_peel: Step, blocks: list[int]) -> tuple[Choice, Choice]:
    """All that stands where the case stood, before and after the step."""
    index, branches = step.edit.root.operands[0], frozenset(blocks)

    def lowered(graph: Graph) -> Choice:
        ops = tuple(graph.op(op.id) for op in first_peel.edit.ops)
        return Choice(graph, ops, first_peel.edit.values, index, branches)

    if step is not first_peel:
        return lowered(step.graph_before), lowered(step.graph_after)
    case = step.graph_before.op(step.edit.root.id)
    return Choice(step.graph_before, (case,), case.results, index, branches), lowered(step.graph_after)


def _branch(step: Step, number: int, block: int) -> Json:
    *body, end = step.graph_before.children(block)
    names = [
        f"@{str(op.attr('callee')).lstrip('@')}" if op.name == "func.call" else op.short_name for op in body
    ]
    names = [name for name in names if name not in ("constant", "broadcast_in_dim")] or names
    label = ", ".join(names[:_MAX_NAMED_OPS]) + ", …" * (len(names) > _MAX_NAMED_OPS)
    ops = [*body[:_MAX_LIT_OPS], end, *step.graph_after.children(block)[-1:]]
    return {
        "number": number,
        "label": label or ", ".join(map(str, end.operands[:_MAX_NAMED_OPS])) or "nothing",
        "ops": sorted({op.id for op in ops}),
    }
