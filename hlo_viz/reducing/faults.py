"""What goes wrong in a trace, and whether the same goes wrong when its pass runs on another program."""

import cmath
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ..checking import Checker, Verdict
from ..compilers.jit_executable import JitExecutable
from ..compilers.xla_again import executable_of, trace_module
from ..errors import HloVizError
from ..ir import Module
from ..options import in_python
from ..passes import mlir
from ..passes.tracing import trace as apply_passes
from ..rewrite import Step, Trace
from ..rewrite.driver import run_passes
from ..rewrite.pass_run import PassRun
from ..rewrite.recorder import TraceRecorder

# What a message says of one program: its values, types, places and sizes.
_PARTICULARS = re.compile(r"[%@]\S+|\w+<[^ ]*>|\S+:\d+(?::\d+)?|\d+")


@dataclass(frozen=True)
class Fault:
    """What goes wrong in a trace. `step` is None if it is the executable that differs."""

    trace: Trace
    step: Step | None
    verdict: Verdict
    is_edge: bool = False

    @property
    def pass_run(self) -> PassRun | None:
        if isinstance(self.trace.executable, JitExecutable):
            return PassRun("xla")
        return self.step.pass_run if self.step else None

    @property
    def is_xlas(self) -> bool:
        return self.pass_run is not None and self.pass_run.compiler == "xla"

    @property
    def is_failure(self) -> bool:
        """Whether the pass crashed or made no valid program, so that no input matters."""
        return self.verdict.status == "invalid"

    @property
    def options(self) -> dict[str, Any]:
        executable = self.trace.executable
        return dict(executable.compilation.options) if isinstance(executable, JitExecutable) else {}

    @property
    def culprit(self) -> str:
        return self.step.title if self.step else "XLA's code generator"


def find_fault(
    trace: Trace, step: Step | None = None, *, arrays: Sequence[Any], entry: str | None = None, strict: bool
) -> Fault:
    """The fault of the step, or else the trace's first. If `strict`, an edge of the floats will do too."""
    checker = Checker(trace, arrays, entry=entry)
    edge = None
    for each in [step] if step else trace:
        if (verdict := checker.verdict(each.index)).status in ("different", "invalid"):
            return Fault(trace, each, verdict)
        if edge is None and verdict.edge:
            edge = each
    if strict and edge:
        return Fault(trace, edge, Checker(trace, arrays, entry=entry, strict=True).verdict(edge.index), True)
    if step:
        raise HloVizError(
            f"step {step.index + 1} is {verdict.status}, so there is nothing to reduce: {verdict}"
        )
    ends = checker.ends()
    if (last := ends.executable) and last.status == "different":
        return Fault(trace, None, last)
    if ends.eager and ends.eager.status == "different":
        why = ends.eager.reason or ends.eager.summary
        raise HloVizError(f"the difference arises before any pass, so there is no step to reduce: {why}")
    check = in_python("viz.check", "hlo-viz check")
    raise HloVizError(
        f"no step is different or invalid, so there is nothing to reduce. {check} has the verdicts"
    )


class Reproducer:
    """Runs the pass of a fault on other programs. One that fails must fail as the first of them did."""

    def __init__(self, fault: Fault) -> None:
        self._fault, self._run = fault, _runner(fault)
        self._failure: str | None = None

    def traced(self, module: Module) -> Trace:
        return self._run(module)

    def __call__(self, module: Module) -> Fault | None:
        """The same fault in this program, if it has it. Raises if the pass can't be run on it at all."""
        if self._fault.step is None:
            # With no steps, the executable is held against the program itself, and XLA need dump nothing.
            trace = replace(_trace_of_no_steps(module), executable=executable_of(module, self._fault.options))
            verdict = Checker(trace, module.arguments).ends().executable
            return Fault(trace, None, verdict) if verdict and self._is_alike(verdict) else None
        trace = self._run(module)
        checker = Checker(trace, module.arguments, strict=self._fault.is_edge)
        for step in self._suspects(trace):
            verdict = checker.verdict(step.index)
            if self._is_alike(verdict):
                return Fault(trace, step, verdict)
        return None

    def _suspects(self, trace: Trace) -> Sequence[Step]:
        fault = self._fault
        if fault.step and fault.step.error:
            return trace[-1:] if trace.error else ()
        is_named = fault.is_xlas and " " not in fault.culprit
        return [step for step in trace if not is_named or step.title == fault.culprit]

    def _is_alike(self, verdict: Verdict) -> bool:
        """Whether the verdict shows the fault that is being reduced."""
        wanted = self._fault.verdict
        if verdict.status != wanted.status:
            return False
        if verdict.status != "invalid":
            # A NaN of XLA's must not dwindle to the rounding behind it, which a reader would take for noise.
            must_stay_stark = self._fault.is_xlas and _is_stark(wanted)
            return _is_stark(verdict) or not must_stay_stark
        failure = _PARTICULARS.sub("", verdict.reason.partition("\n")[0])
        self._failure = self._failure or failure
        return failure == self._failure


def _is_stark(verdict: Verdict) -> bool:
    """Whether the element that differs is infinite or NaN on one side."""
    example = verdict.counterexample
    if example is None or example.index is None or not example.after:
        return False
    return not all(
        cmath.isfinite(side[example.result][example.index]) for side in (example.before, example.after)
    )


def _trace_of_no_steps(module: Module) -> Trace:
    return run_passes(TraceRecorder(module), [])


def _runner(fault: Fault) -> Callable[[Module], Trace]:
    run = fault.pass_run
    if fault.is_xlas:
        return partial(trace_module, options=fault.options)
    if fault.step and (pattern := fault.step.rule):
        return lambda module: apply_passes(module, pattern)
    if run is None:
        raise HloVizError(
            f'"{fault.culprit}" is no pass that can be run again, so it can\'t be reduced. '
            f"Trace the pass itself, with {in_python('viz.trace', '--mlir')}"
        )
    again = mlir(run.pipeline, tool=run.command or None, timeout=run.seconds)
    return lambda module: apply_passes(module, again)
