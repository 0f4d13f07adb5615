"""Runs one step's FFT by itself: the runtime calls that the step made, or else the `lmhlo.fft` it left."""

from dataclasses import dataclass, replace

import numpy as np

from ....errors import HloVizError
from ....execute.gpu.profiling import OpRecord, profile
from ....ir import Block, Op, Region
from ....ir.fragment import FRAGMENT, fragment
from ....passes.fft_plan import FftPlan
from ....rewrite import Step
from ...run import Run
from .signals import SIGNALS, Array, operand_for

MAX_ELEMENTS = 2**24


@dataclass(frozen=True)
class FftRun:
    """One run of an FFT.

    `unscaled` is the output between fft.execute and blas.scal, where there is a blas.scal.
    """

    input: Array
    unscaled: Array | None
    output: Array
    records: dict[int, OpRecord]
    device: str
    clock: str
    source: str


def buffer_fft(step: Step) -> Op:
    """The `lmhlo.fft` that the step makes, moves or lowers."""
    return step.roles["fft"][0]


def ops_to_run(step: Step) -> tuple[Op, ...]:
    return step.created if buffer_fft(step).id not in step.graph_after else (buffer_fft(step),)


def run_alone(run: Run, plan: FftPlan) -> FftRun:
    step = run.step
    if plan.is_empty:
        raise HloVizError("The output has no elements, so there is nothing to plan or run.")
    if (size := max(plan.input.size, plan.output.size)) > MAX_ELEMENTS:
        raise HloVizError(
            f"Not run: a buffer has {size:,} elements, and this picture runs at most {MAX_ELEMENTS:,}. "
            "viz.run takes more."
        )
    operand, source = _operand(run, plan)
    input, output = buffer_fft(step).operands
    # Where the FFT is in place, the second entry takes over.
    buffers = {output: np.zeros(plan.output.static_dims, plan.output.dtype), input: operand.copy()}
    module = fragment(step.graph_after, [_runnable(step)], [])
    arguments = [buffers[value] for value in module.functions[FRAGMENT].regions[0].block.arguments]
    device = run.settings.get("device", "auto") if run.is_live else "cpu"
    profiled = profile(module, *arguments, entry=FRAGMENT, device=device, snapshots=plan.is_inverse)
    outputs = [each.output for each in profiled.ops if each.output is not None]
    records = {each.op_id: replace(each, input=None, output=None) for each in profiled.ops}
    unscaled = outputs[0] if len(outputs) == 2 else None
    return FftRun(operand, unscaled, buffers[output], records, profiled.device, profiled.clock, source)


def _runnable(step: Step) -> Op:
    """The op to run. New calls get a streamify of their own, since their block may hold other work."""
    if buffer_fft(step).id in step.graph_after:
        return buffer_fft(step)
    calls = step.created
    _, stream, _, chain = step.roles["workspace"][0].operands
    block = step.edit.root.regions[0].block
    body = Block(block.id, (chain, stream), (*calls, replace(block.terminator, operands=calls[-1].results)))
    return replace(step.edit.root, operands=(), results=(), regions=(Region((body,)),))


def _operand(run: Run, plan: FftPlan) -> tuple[Array, str]:
    """The FFT's input, and a sentence on where it comes from."""
    name, excuse = run.settings.get("signal"), ""
    if name not in SIGNALS:
        try:
            return _from_the_program(run)
        except HloVizError as error:
            run.used, name, excuse = None, "tones", f", made up because {str(error).rstrip('.')}"
    operand = run.settings.get("operand")
    what = "the spectrum of the signal" if plan.is_inverse else "the signal"
    source = f'The input is {what} "{name}"{excuse}.'
    return operand_for(plan, name) if operand is None else operand, source


def _from_the_program(run: Run) -> tuple[Array, str]:
    step = run.step
    fft = buffer_fft(step) if buffer_fft(step).id in step.graph_before else step.edit.root
    for input in run.inputs():
        if events := input.record(step.before, watch=[fft.id], max_events=1).events:
            source = (
                "The input comes from made-up arguments: pass arrays to see your own."
                if input.is_made_up and input.arrays
                else "The input is what reaches this FFT when the program runs."
            )
            return np.asarray(events[0].operands[0]), source
    raise HloVizError("no run of the program reached this FFT")
