"""`viz.EinsumLab`."""

import re
from collections.abc import Mapping
from math import prod
from typing import Any

import traitlets

from ... import passes
from ...errors import HloVizError
from ...ir import tensor
from ...ir.syntax import shorten
from ...mlir.reading.programs import read_text
from ...passes.equation import ELLIPSIS, Labels, analyze, parse_equation
from ...passes.tracing import trace
from ...views.messages import LabControl
from ...views.server import TraceServer
from ..lab import Lab
from .typed import Typed

_DEFAULT_SIZE = 2
_MAX_PRODUCTS = 2**22
_MAX_LABELS = 16
_ENTRY = re.compile(r"([A-Za-z])=([0-9]{1,9})|\.\.\.=([0-9]{1,9}(?:x[0-9]{1,9})*)")
_PROGRAM = """
func.func @main(%lhs: {lhs}, %rhs: {rhs}) -> {result} {{
  %result = "stablehlo.einsum"(%lhs, %rhs) {{einsum_config = "{equation}"}} : ({lhs}, {rhs}) -> {result}
  return %result : {result}
}}
"""

Sizes = dict[str, int | tuple[int, ...]]


def _read_sizes(text: str) -> Sizes:
    sizes: Sizes = {}
    for entry in re.sub(r"\s*=\s*", "=", text).replace(",", " ").split():
        if not (found := _ENTRY.fullmatch(entry)):
            raise HloVizError(f"a size is a letter and a whole number, as in i=3, not {shorten(entry)!r}")
        if (label := found[1] or ELLIPSIS) in sizes:
            raise HloVizError(f"{label!r} is given two sizes")
        sizes[label] = int(found[2]) if found[1] else tuple(map(int, found[3].split("x")))
    return sizes


def _spell_sizes(sizes: Any) -> str:
    if not isinstance(sizes, Mapping):
        raise HloVizError(f"sizes is a dict, as in {{'i': 3, 'j': 4}}, not {shorten(repr(sizes))}")
    return " ".join(
        f"{label}={'x'.join(map(str, size)) if isinstance(size, tuple | list) else size}"
        for label, size in sizes.items()
    )


def _shape(term: Labels, sizes: Sizes) -> tuple[int, ...]:
    shape: list[int] = []
    for label in term:
        size = sizes.get(label, _DEFAULT_SIZE)
        if isinstance(size, tuple):
            shape.extend(size)
        else:
            shape.append(size)
    return tuple(shape)


class EinsumLab(Lab):
    """Lowers `equation` to `dot_general`, and follows each dimension through the new ops.

    The equation has two operands, in NumPy's notation, and up to 16 dimensions. A label can't be repeated in
    a term. For one operand, add a scalar, as in "ij,->ji".

    `sizes` maps labels to sizes, and is typed as `i=3 j=4`. A label that it lacks has 2, and `...=2x3` makes
    the ellipsis stand for two dimensions. The sizes multiply to at most 2**22.

    `buggy` takes the pass that pairs dimensions by position. The wires are read from the attributes of the
    ops that the pass made, so they then join different labels.
    """

    equation = traitlets.Unicode("bij,bjk->kbi").tag(sync=True)
    sizes = Typed("b=2 i=3 j=4 k=5", _read_sizes, _spell_sizes)
    buggy = traitlets.Bool(False).tag(sync=True)
    controls = (
        LabControl(name="equation", label="Equation", kind="text"),
        LabControl(name="sizes", label="Sizes", kind="text"),
        LabControl(name="buggy", label="Buggy pass", kind="toggle"),
    )

    def _build(self) -> TraceServer:
        equation, sizes = parse_equation(self.equation), EinsumLab.sizes.checked(self)
        lhs, rhs = _shape(equation.lhs, sizes), _shape(equation.rhs, sizes)
        asked = analyze(self.equation, lhs, rhs)
        if len(asked.sizes) > _MAX_LABELS:
            raise HloVizError(f"the lab takes up to {_MAX_LABELS} dimensions, not {len(asked.sizes)}")
        if (products := prod(size or 1 for size in asked.sizes.values())) > _MAX_PRODUCTS:
            raise HloVizError(
                f"the sizes multiply to {products:,}, and the lab takes up to {_MAX_PRODUCTS:,}"
            )
        shapes = {"lhs": lhs, "rhs": rhs, "result": asked.shape(asked.result)}
        types = {name: tensor(shape, "f32") for name, shape in shapes.items()}
        module = read_text(_PROGRAM.format(equation=self.equation, **types), "einsum.mlir")
        return TraceServer(trace(module, (passes.buggy if self.buggy else passes).einsum_to_dot_general()))
