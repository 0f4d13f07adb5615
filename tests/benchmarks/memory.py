"""What `viz.memory` and its picture cost, against reading the same program.

The program is a chain that keeps each value of its first half for its second.
"""

import hlo_viz as viz
from hlo_viz.views.server import TraceServer
from tests.benchmarks.costs import seconds
from tests.support.transformer import gradient_and_arguments

OPS, ROUNDS = 20_000, 3
TYPE = "tensor<64x64xf32>"


def there_and_back(count):
    """A chain that, like a gradient, keeps each value of its first half for its second."""
    half = count // 2
    lines = [f"%v{n + 1} = stablehlo.tanh %v{n} : {TYPE}" for n in range(half)]
    lines += [
        f"%v{half + n + 1} = stablehlo.multiply %v{half + n}, %v{half - n} : {TYPE}" for n in range(half)
    ]
    return "\n".join(
        [f"func.func @main(%v0: {TYPE}) -> {TYPE} {{", *lines, f"return %v{2 * half} : {TYPE} }}"]
    )


def fusion_of_a_gradient():
    """A step whose picture the browser's benchmark plays."""
    return next(step for step in viz.trace_xla(*gradient_and_arguments(2)) if step.title == "fusion")


def measure():
    text = there_and_back(OPS)
    read, module = min((seconds(viz.parse, text) for _ in range(ROUNDS)), key=lambda timed: timed[0])
    measured = min(seconds(lambda module: str(viz.memory(module)), module)[0] for _ in range(ROUNDS))
    server = TraceServer(viz.compare(viz.parse(there_and_back(OPS // 2)), module), ())
    drawn = seconds(lambda server: server.picture(0, None), server)[0]
    return [
        (what, f"{time * 1e3:,.0f} ms", f"reading them: {read * 1e3:,.0f} ms", f"{time / read:.2f}x", target)
        for what, time, target in (
            (f"The peak of memory of {OPS:,} ops, as a table", measured, "≤ 1x"),
            (f"The memory picture of {OPS:,} ops", drawn, ""),
        )
    ]
