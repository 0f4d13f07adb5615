"""The picture of an FFT: its buffers, its plan and a run. The browser's fft-data.ts has the shapes."""

from ...errors import HloVizError
from ...ir import Op, Value, parse_type
from ...passes.fft import CHAIN
from ...passes.fft_facts import Fact, Number, facts
from ...passes.fft_plan import FftPlan
from ...passes.fft_refusals import plan_of
from ...rewrite import Step

Context = Json = dict
from .fft_run import Run, buffer_fft, ops_to_run, run_alone
from .fft_samples import drawn_indices, elements, plots
from .fft_signals import Array

_LAYOUT = ("shape", "strides", "strides_bytes", "embed", "stride", "dist")
_GROUPS = {
    "Transform": ("type", "direction", "dims", "batch"),
    "Input": tuple(f"in_{name}" for name in _LAYOUT),
    "Output": tuple(f"out_{name}" for name in _LAYOUT),
    "Workspace and scaling": ("workspace", "scale", "count"),
}
_EFFECTS = {"fft": "fills", "executed": "fills", "scaled": "scales"}
_LARGEST_EXACT_IN_A_BROWSER = 2**53


def make(context: Context, step: Step, options: Json) -> Json:
    fft, ops = buffer_fft(step), ops_to_run(step)
    plan = plan_of(fft)
    try:
        run, notice = run_alone(context, step, plan), ""
    except HloVizError as error:
        run, notice = None, str(error)
    written = _written(step)
    return {
        "kind": plan.kind,
        "type": written.get("type", plan.cufft_type),
        "isInverse": plan.is_inverse,
        "facts": _fact_groups(plan, written, run),
        "buffers": [] if plan.is_empty else _buffers(plan, fft, written, run),
        "ops": [_op(step, op, run, context.is_live) for op in ops] if run else [],
        "run": run and _run(plan, run, context.is_live),
        "notice": notice,
    }


def _written(step: Step) -> Json:
    """The plan's numbers as the runtime calls hold them, for a pass may have got them wrong."""
    made = {role: ops[0] for role, ops in step.roles.items()}
    if not (create := made.get("plan")):
        return {}
    written = {name: create.attr(name) for name in ("type", "batch")}
    written |= {name: create.ints(name) for name in ("dims", "in_strides", "out_strides")}
    written["direction"] = made["executed"].attr("direction")
    return written | {name: made[name].attr("value") for name in ("count", "scale") if name in made}


def _fact_groups(plan: FftPlan, written: Json, run: Run | None) -> list[Json]:
    known = facts(plan)
    if written:
        known["workspace"] = _workspace(run)
    if not plan.is_inverse:
        known["scale"] = Fact("scale", "none", "only an inverse is scaled")
    groups = {title: [known[name] for name in names if name in known] for title, names in _GROUPS.items()}
    return [
        {"title": title, "rows": [_row(plan, fact, written.get(fact.name, fact.value)) for fact in group]}
        for title, group in groups.items()
        if group
    ]


def _row(plan: FftPlan, expected: Fact, value: Number) -> Json:
    found = expected._replace(value=value)
    if isinstance(expected.value, float):
        real = parse_type(plan.real).dtype.type
        expected, found = (fact._replace(value=str(real(fact.value))) for fact in (expected, found))
    is_wrong = found != expected
    how = f"Wrong: it should be {expected.text}, that is {expected.how}" if is_wrong else expected.how
    return {"name": found.name, "value": found.text, "how": how, "isWrong": is_wrong}


def _workspace(run: Run | None) -> Fact:
    for record in run.records.values() if run else ():
        if record.workspace_size is not None:
            return Fact(
                "workspace", f"{record.workspace_size:,} bytes", "what cuFFT asked for, for this plan"
            )
    where = "on the CPU" if run else "without a run"
    return Fact("workspace", f"unknown {where}", "only cuFFT can say, when it makes the plan on a GPU")


def _buffers(plan: FftPlan, fft: Op, written: Json, run: Run | None) -> list[Json]:
    inputs: dict[str, Array | None] = {"final": run.input} if run else {}
    outputs = {"unscaled": run.unscaled, "final": run.output} if run else {}
    strides = {"in_strides": plan.in_strides, "out_strides": plan.out_strides} | written
    return [
        _buffer(plan, fft.operands[0], strides["in_strides"], inputs, is_half=plan.kind == "IRFFT"),
        _buffer(plan, fft.operands[1], strides["out_strides"], outputs, is_half=plan.kind == "RFFT"),
    ]


def _buffer(
    plan: FftPlan, value: Value, strides: tuple[int, ...], contents: dict[str, Array | None], *, is_half: bool
) -> Json:
    """As cuFFT sees it, with the leading dimensions as one axis of batches."""
    type = value.type
    if type.size * type.dtype.itemsize > _LARGEST_EXACT_IN_A_BROWSER:
        raise HloVizError(f"{value}, a {type}, is too large to draw: it has more than 2^53 bytes.")
    shape = (plan.batch, *type.static_dims[-plan.rank :])
    indices = drawn_indices(shape)
    return {
        "name": str(value),
        "type": f"{'×'.join(map(str, type.static_dims))} {type.element}",
        "shape": shape,
        "strides": strides,
        "width": type.dtype.itemsize,
        "isComplex": type.dtype.kind == "c",
        "halfOf": plan.dims[-1] if is_half else None,
        "indices": indices,
        "values": {
            state: elements(array.reshape(shape), indices)
            for state, array in contents.items()
            if array is not None
        },
    }


def _op(step: Step, op: Op, run: Run, is_timed: bool) -> Json:
    record = run.records.get(op.id)
    return {
        "id": op.id,
        "name": op.name,
        "result": str(op.result) if op.results else "",
        "stage": step.stage_of(op),
        "isOnChain": any(value.type.text == CHAIN for value in op.operands),
        "effect": next((effect for role, effect in _EFFECTS.items() if op in step.roles.get(role, ())), None),
        "outcome": record.description
        if record
        else f"NumPy has filled {op.operands[1]}: no runtime call yet",
        "seconds": record.seconds if record and is_timed else None,
    }


def _run(plan: FftPlan, run: Run, is_timed: bool) -> Json:
    return {
        "device": run.device,
        "clock": run.clock if run.records and is_timed else None,
        "source": run.source,
        "plots": plots(plan, run),
    }
