"""The claim that two functions give the same results, as plain data. Equal claims are solved once.

All encoded ops are elementwise, so one element of each value stands for all. What has no encoding is a
variable: the same one wherever the same pure op has the same operands.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...errors import HloVizError
from ...execute.dialects.numbers import reinterpret, width_of
from ...ir import Type, Value, parse_type
from ...ir.hazards import Hazard, hazards_of
from ...ir.known_index_ops import as_arith
from ...ir.known_rounding import rounds_freely
from ..inputs.values import wrapped
from ..programs.program import Program
from ..programs.straight_line import StraightLine, StraightNode
from .encodings import ATTRIBUTES, FLAGS, encoder
from .terms import kind_of

MAX_OPS = 400
MAY_BE_POISON = "may be poison"


class FormulaNode(NamedTuple):
    """One element of one value. `type` is its element type.

    `name` is an op's, or "variable", or "constant" with its bits as `detail`.
    """

    name: str
    type: Type
    operands: tuple[int, ...] = ()
    detail: Any = None
    hazards: tuple[Hazard, ...] = ()


class FormulaSide(NamedTuple):
    """The nodes that are compared, and all that are computed: an unused division by zero still counts."""

    results: tuple[int, ...]
    computed: tuple[int, ...]


class Question(NamedTuple):
    """Whether `before` and `after` can differ. The first of the `nodes` are the arguments."""

    nodes: tuple[FormulaNode, ...]
    before: FormulaSide
    after: FormulaSide

    @property
    def has_floats(self) -> bool:
        return any(kind_of(node.type) == "f" for node in self.nodes)

    @property
    def is_trivial(self) -> bool:
        """Whether the step only dropped or shared ops."""
        adds_nothing = set(self.after.computed) <= set(self.before.computed)
        return adds_nothing and self.before.results == self.after.results


def question_of(old: Program, new: Program, *, is_whole: bool, may_be_poison: bool) -> Question:
    """The question whether two programs differ. Raises HloVizError if the solver could not settle it.

    A whole function's arguments are never poison, but a pattern's operands may be.
    """
    line = StraightLine(old, new, MAX_OPS)
    old_types, new_types = (
        [v.type for v in side.function.regions[0].block.terminator.operands] for side in (old, new)
    )
    if not old_types or (old.types, old_types) != (new.types, new_types):
        raise HloVizError("there are no results of the same types")
    if not (line.old.is_pure and line.new.is_pure):
        raise HloVizError("an op is not pure")
    pairs = zip(old_types, line.old.results, line.new.results, strict=True)
    if any(a != b and not (type.is_static and kind_of(type)) for type, a, b in pairs):
        raise HloVizError("a result has no static shape, or no encoding")
    formulas = []
    for node in line.nodes:
        is_clean = not may_be_poison or node.kind == "constant" or (is_whole and node.kind == "argument")
        variable = FormulaNode(
            "variable", node.value.type.element_type, detail=None if is_clean else MAY_BE_POISON
        )
        formulas.append(_encoded(node) or variable)
    before, after = (FormulaSide(tuple(side.results), tuple(side.computed)) for side in (line.old, line.new))
    replaced, made = set(before.results) - set(after.computed), set(after.computed) - set(before.computed)
    if any(formulas[n].name == "variable" and line.nodes[n].op for n in replaced | made):
        raise HloVizError("an op that it replaces or makes has no encoding")
    return Question(tuple(formulas), before, after)


def elements_of(bits: dict[int, int], arguments: Sequence[Value]) -> list[tuple[int | None, Any]]:
    """The solver's counterexample: one element for each argument that it knows, with that one's number."""
    return [(n, _element(bits[n], value.type.element_type)) for n, value in enumerate(arguments) if n in bits]


def _element(bits: int, type: Type) -> Any:
    if kind_of(type) != "f":
        return wrapped([bits], type)
    integer = parse_type(f"ui{width_of(type)}")
    return reinterpret(np.array(bits, integer.dtype), integer, type)


def _encoded(node: StraightNode) -> FormulaNode | None:
    type = node.value.type
    if node.op is None or len(node.op.results) != 1 or not kind_of(type):
        return None
    if node.kind == "constant" and node.is_uniform:
        return FormulaNode("constant", type.element_type, (), _bits(node.elements[0], type))
    if node.kind != "elementwise" or rounds_freely(node.op):
        return None
    op = as_arith(node.op) if node.op.dialect == "index" else node.op
    # An attribute with a dot in its name is a note for some pass, and no part of the op's meaning.
    names = sorted(name for name in op.attributes if "." not in name and name not in FLAGS)
    if not set(names).issubset(ATTRIBUTES):
        return None
    attributes = {name: op.attr(name) for name in names}
    if not encoder(op.name, attributes, [value.type for value in op.operands], type):
        return None
    return FormulaNode(
        op.name, type.element_type, node.operands, tuple(attributes.items()), tuple(hazards_of(op))
    )


def _bits(element: Any, type: Type) -> int:
    width = width_of(type)
    if kind_of(type) == "f":
        element = reinterpret(element, type, parse_type(f"ui{width}"))[0]
    return int(element) % (1 << width)
