"""The affine dialect. A map's expressions are Python's, but for the words of the three divisions."""

import ast
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice

from ...ir import Op, Value
from ...ir.affine_maps import AffineMap, map_of
from ..expressions import Expression, listed
from ..statements import Assign
from ..writer import Spelt, Unspelt, Writer, spells
from .control_flow import write_for
from .loops import loop_nest, write_branches
from .subscripts import mixed, segments, window

_AS_PYTHON = {"floordiv": "//", "ceildiv": "/", "mod": "%"}


class _RoundingUp(ast.NodeTransformer):
    """Turns `a / b`, which stands for ceildiv, into `-(-a // b)`."""

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        if not isinstance(node.op, ast.Div):
            return node
        return ast.UnaryOp(
            ast.USub(), ast.BinOp(ast.UnaryOp(ast.USub(), node.left), ast.FloorDiv(), node.right)
        )


@lru_cache(maxsize=1024)
def _template(result: str, names: tuple[str, ...]) -> str:
    """One result of a map as a template. `read_map` has checked that it is arithmetic on the names."""
    tree = ast.parse(re.sub("floordiv|ceildiv|mod", lambda word: _AS_PYTHON[word[0]], result), mode="eval")
    text = ast.unparse(_RoundingUp().visit(tree))
    if not re.fullmatch(r"[ds\d ()+*/%>=-]*", text):
        raise Unspelt
    return re.sub(r"[ds]\d+", lambda name: f"{{{names.index(name[0])}}}", text)


def applied(w: Writer, affine_map: AffineMap, operands: Sequence[Expression]) -> list[Expression]:
    codes = []
    for result, place in zip(affine_map.results, affine_map.plain, strict=True):
        if place is not None:
            codes.append(operands[place])
        elif re.fullmatch(r"-?\d+", result):
            codes.append(w.number(int(result)))
        else:
            codes.append(
                w.code(_template(result, affine_map.names), *operands)._replace(shape=(), is_weak=True)
            )
    return codes


def _results(w: Writer, op: Op, name: str, operands: Sequence[Value]) -> list[Expression]:
    return applied(w, map_of(op, name), [w.lazy(value) for value in operands])


def _extreme(w: Writer, name: str, codes: Sequence[Expression]) -> Expression:
    return codes[0] if len(codes) == 1 else w.code(f"{name}({{0}})", listed(codes))


@spells("affine.apply", "affine.min", "affine.max")
def apply(w: Writer, op: Op) -> Spelt:
    return _extreme(w, op.short_name, _results(w, op, "map", op.operands))


@spells("affine.load", "affine.vector_load")
def load(w: Writer, op: Op) -> Spelt:
    buffer, *operands = op.operands
    shape = op.result.type.static_dims
    at = _results(w, op, "map", operands)
    if not shape:
        return w.code("{0}[{1}]", w.lazy(buffer), listed(at) if at else "()")
    return w.code("{0}.copy()", window(w.lazy(buffer), buffer.type.dims, at, shape).code(w))


@spells("affine.store", "affine.vector_store")
def store(w: Writer, op: Op) -> Spelt:
    part, buffer, *operands = op.operands
    at = _results(w, op, "map", operands)
    target = window(w.lazy(buffer), buffer.type.dims, at, part.type.static_dims)
    w.store(target.array, target.items(w) if at else "()", w.lazy(part))
    return None


@spells("affine.if")
def if_(w: Writer, op: Op) -> Spelt:
    tests = _results(w, op, "condition", op.operands)
    then, otherwise = (region.block if region.blocks else None for region in op.regions)
    write_branches(w, op, [(listed(tests or ["True"], " and "), then), (None, otherwise)])
    return None


@spells("affine.for")
def for_(w: Writer, op: Op) -> Spelt:
    lower, upper, starts = segments(op)
    start = _extreme(w, "max", _results(w, op, "lowerBoundMap", lower))
    stop = _extreme(w, "min", _results(w, op, "upperBoundMap", upper))
    write_for(w, op, (start, stop, int(op.attr("step"))), starts)
    return None


@spells("affine.parallel")
def parallel(w: Writer, op: Op) -> Spelt:
    # A reduction's kind is kept as a number, and MLIR's versions agree only on those of addf and addi.
    if not set(op.attr("reductions")) <= {0, 1}:
        raise Unspelt

    def ends(side: str, name: str, operands: Sequence[Value]) -> list[Expression]:
        codes = iter(_results(w, op, f"{side}BoundsMap", operands))
        return [_extreme(w, name, list(islice(codes, count))) for count in op.ints(f"{side}BoundsGroups")]

    split, block = len(map_of(op, "lowerBoundsMap").names), op.regions[0].block
    starts, stops = ends("lower", "max", op.operands[:split]), ends("upper", "min", op.operands[split:])
    totals = [w.variable_for(value, "s") for value in op.results]
    for variable, result in zip(totals, op.results, strict=True):
        w.define(variable, w.strong(w.number(0), result.type))
        w.codes[result] = w.refer(variable, result.type)
    with loop_nest(w, list(zip(starts, stops, op.ints("steps"), strict=True)), block.arguments) as counters:
        parts = zip(op.results, w.inline(block, counters), strict=True)
        sums = [w.code("{0} + {1}", w.lazy(result), w.lazy(part)) for result, part in parts]
        w.statements.append(Assign(list(zip(totals, sums, strict=True)), block.terminator))
    return None


@spells("affine.delinearize_index")
def delinearize(w: Writer, op: Op) -> Spelt:
    index, digits = w.lazy(op.operands[0]), []
    basis = mixed(w, op.ints("static_basis"), iter(op.operands[1:]))
    for size in basis[::-1][: len(op.results) - 1]:
        digits.append(w.code("{0} % {1}", index, size))
        index = w.code("{0} // {1}", index, size)
    return [index, *digits[::-1]]


@spells("affine.linearize_index")
def linearize(w: Writer, op: Op) -> Spelt:
    (first, *digits), dynamic = segments(op)
    index, basis = w.lazy(first), mixed(w, op.ints("static_basis"), iter(dynamic))
    for size, digit in zip(basis[len(basis) - len(digits) :], digits, strict=True):
        index = w.code("{0} * {1} + {2}", index, size, w.lazy(digit))
    return index
