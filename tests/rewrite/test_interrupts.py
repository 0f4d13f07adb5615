"""An interrupt can land anywhere. These land at evenly spread function calls, so each run is the same."""

import gc
import inspect
import sys
from itertools import count

import pytest

import hlo_viz as viz


@viz.pattern("stablehlo.compare")
def fails_the_verifier(op, b):
    return b.op("stablehlo.add", op.operands, op.result.type)


def interrupt(work, at_call):
    """Runs `work`, and returns how many calls it made."""
    calls = count()

    def hook(frame, event, argument):
        # Python ignores whatever is raised while it closes an abandoned generator.
        if frame.f_code.co_flags & inspect.CO_GENERATOR:
            return
        if "hlo_viz" in frame.f_code.co_filename and next(calls) == at_call:
            raise KeyboardInterrupt

    previous = sys.gettrace()
    sys.settrace(hook)
    try:
        work()
    finally:
        sys.settrace(previous)
    return next(calls)


@pytest.mark.parametrize("name", ["case", "sort", "unroll", "fft_inverse"])
def test_reading_tracing_and_printing_can_be_interrupted_anywhere(name):
    module = viz.example(name)
    earlier = viz.trace(module)

    def work():
        again = viz.trace(module, *viz.passes.default_passes(), fails_the_verifier)
        steps = (earlier[0], earlier[-1], again[-1])
        return [str(each) for each in (module, viz.example(name), *(step.after for step in steps))]

    expected = work()
    total = interrupt(work, None)
    for at_call in range(0, total, total // 8 + 1):
        with pytest.raises(KeyboardInterrupt):
            interrupt(work, at_call)
        assert gc.isenabled() and sys.getprofile() is None
        assert work() == expected
