"""Runs one step's FFT by itself: the runtime calls that the step made, or else the `lmhlo.fft` it left."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...errors import HloVizError
from ...execute import record
from ...execute.gpu.profiling import OpRecord, profile
from ...execute.running import own_copy
from ...ir import Block, Op, Region
from ...ir.fragment import FRAGMENT, fragment
from ...passes.fft_plan import FftPlan
from ...rewrite import Step

Context = dict
from .fft_signals import SIGNALS, Array, operand_for

MAX_ELEMENTS = 2**24
_MAX_PROGRAM_OPS = 200_000


@dataclass(frozen=True)
class Run:
    """`unscaled` is the output between fft.execute and blas.scal, where there is a blas.scal."""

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


def run_alone(context: Context, step: Step, plan: FftPlan) -> Run:
    if plan.is_empty:
        raise HloVizError("The output has no elements, so there is nothing to plan or run.")
    if (size := max(plan.input.size, plan.output.size)) > MAX_ELEMENTS:
        raise HloVizError(
            f"Not run: a buffer has {size:,} elements, and this picture runs at most {MAX_ELEMENTS:,}. "
            "viz.run takes more."
        )
    operand, source = _operand(context, step, plan)
    input, output = buffer_fft(step).operands
    # Where the FFT is in place, the second entry takes over.
    buffers = {output: np.zeros(plan.output.static_dims, plan.output.dtype), input: operand.copy()}
    module = fragment(step.graph_after, [_runnable(step)], [])
    arguments = [buffers[value] for value in module.functions[FRAGMENT].regions[0].block.arguments]
    device = context.settings.get("device", "auto") if context.is_live else "cpu"
    profiled = profile(module, *arguments, entry=FRAGMENT, device=device, snapshots=plan.is_inverse)
    outputs = [each.output for each in profiled.ops if each.output is not None]
    records = {each.op_id: replace(each, input=None, output=None) for each in profiled.ops}
    unscaled = outputs[0] if len(outputs) == 2 else None
    return Run(operand, unscaled, buffers[output], records, profiled.device, profiled.clock, source)


def _runnable(step: Step) -> Op:
    """The block may hold other work too, so the new calls get a streamify of their own."""
    if buffer_fft(step).id in step.graph_after:
        return buffer_fft(step)
    calls = step.created
    _, stream, _, chain = step.roles["workspace"][0].operands
    block = step.edit.root.regions[0].block
    body = Block(block.id, (chain, stream), (*calls, replace(block.terminator, operands=calls[-1].results)))
    return replace(step.edit.root, operands=(), results=(), regions=(Region((body,)),))


def _operand(context: Context, step: Step, plan: FftPlan) -> tuple[Array, str]:
    """The FFT's input, and where it comes from."""
    name, excuse = context.settings.get("signal"), ""
    if name not in SIGNALS:
        try:
            return _from_the_program(context, step), "what reaches this FFT when the program runs"
        except HloVizError as error:
            name, excuse = "tones", f", because {error}"
    operand = context.settings.get("operand")
    source = f'{"the spectrum of " * plan.is_inverse}the signal "{name}"{excuse}'
    return operand_for(plan, name) if operand is None else operand, source


def _from_the_program(context: Context, step: Step) -> Any:
    fft = buffer_fft(step) if buffer_fft(step).id in step.graph_before else step.edit.root
    for arrays in context.judge.inputs:
        recording = record(
            step.before,
            *map(own_copy, arrays),
            entry=context.judge.entry,
            max_ops=_MAX_PROGRAM_OPS,
            watch=[fft.id],
            max_events=1,
        )
        if recording.events:
            return np.asarray(recording.events[0].operands[0])
    raise HloVizError("no run of the program reached this FFT")
