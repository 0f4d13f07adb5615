"""Opening 4 MB of HLO text, against XLA's own parser and its converter to StableHLO.

The text is a transformer's gradient with enough layers to fill 4 MB, and the peer is `hlo_module_from_text`
with `hlo_to_stablehlo`. The best CPU time of three runs counts, the worker's included.
"""

import time

import jax
from jax.extend.mlir import hlo_to_stablehlo
from jaxlib._hlo import hlo_module_from_text

import hlo_viz as viz
from hlo_viz.mlir.worker import run_isolated
from tests.benchmarks.costs import seconds
from tests.support.transformer import gradient_and_arguments

SIZE = 4e6


def lowered(layers):
    function, *args = gradient_and_arguments(layers)
    return jax.jit(function).lower(*args)


def of_full_size(text_of):
    """The gradient of a transformer with as many layers as it takes."""
    small, larger = (len(text_of(layers)) for layers in (2, 4))
    return text_of(2 + round((SIZE - small) / (larger - small) * 2))


def ours(text):
    """The CPU time to open the text, the worker's included."""
    before = run_isolated(time.process_time)
    return seconds(viz.parse, text)[0] + run_isolated(time.process_time) - before


def by_xla(text):
    return hlo_to_stablehlo(hlo_module_from_text(text).as_serialized_hlo_module_proto())


def measure():
    kinds = {
        "as JAX lowers it": lambda layers: lowered(layers).as_text("hlo", debug_info=True),
        "compiled": lambda layers: lowered(layers).compile().as_text(),
    }
    for kind, text_of in kinds.items():
        text = of_full_size(text_of)
        rounds = [(ours(text), seconds(by_xla, text)[0]) for _ in range(3)]
        a, b = map(min, zip(*rounds, strict=True))
        what = f"Open {len(text) / 1e6:.1f} MB of HLO text, {kind}, CPU time"
        yield what, f"{a:.2f} s", f"XLA's parser and converter: {b:.2f} s", f"{a / b:.1f}x", "≤ 5x"
