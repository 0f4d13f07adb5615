"""Matrix products, einsum, convolutions, the FFT and linear algebra."""

import re
from collections.abc import Sequence
from string import ascii_letters

from ...ir import Op, Type, Value, hlo
from ..expressions import Expression, listed
from ..writer import Spelt, Unspelt, Writer, spells
from .conversions import cast
from .reductions import top_k, window_options
from .shapes import transposed, unchanged

_LETTERS = "ijklmnopqrstuvwxyzabcdefgh" + ascii_letters[26:]
_ANNOTATIONS = ("Sharding", "LayoutConstraint", "annotate_device_placement", "xla.sdy.FuncResultSharding")


def widened(w: Writer, value: Value, type: Type) -> Expression:
    code = w.full(value)
    return code if value.type.element == type.element else cast(w, code, type, is_exact_only=True)


def contraction(
    w: Writer, a: Expression, left: Sequence[int], b: Expression, right: Sequence[int], kept: Sequence[int]
) -> Expression:
    """`a @ b` where that says it, with `.T` if need be. Otherwise an einsum. The numbers label the axes."""
    left, right, kept = list(left), list(right), list(kept)
    summed = [axis for axis in left if axis in right and axis not in kept]
    batch = [axis for axis in kept if axis in left and axis in right]
    rows, columns = ([axis for axis in kept if axis in one and axis not in batch] for one in (left, right))
    as_left, as_right = batch + rows + summed, batch + summed + columns
    is_plain = sorted(left) == sorted(as_left) and sorted(right) == sorted(as_right)
    if is_plain and len(summed) == 1 and len(columns) <= 1 and (not batch or len(rows) == len(columns) == 1):
        orders = [left.index(n) for n in as_left], [right.index(n) for n in as_right]
        back = [(batch + rows + columns).index(axis) for axis in kept]
        if all(order[:-2] == list(range(len(order) - 2)) for order in (*orders, back)):
            product = w.code("{0} @ {1}", transposed(w, a, orders[0]), transposed(w, b, orders[1]))
            return transposed(w, product, back)
    if len(left) == len(right) == 1 and kept == left + right:
        return w.code("np.outer({0}, {1})", a, b)
    letters = dict(zip(dict.fromkeys(left + right), _LETTERS, strict=False))
    first, second, result = ("".join(letters[axis] for axis in axes) for axes in (left, right, kept))
    return w.code("np.einsum({0}, {1}, {2})", f'"{first},{second}->{result}"', a, b)


@spells(*hlo("dot_general", "dot"))
def dot(w: Writer, op: Op) -> Spelt:
    a, b = op.operands
    type = op.result.type
    plain = {"lhs_contracting_dimensions": (a.type.rank - 1,), "rhs_contracting_dimensions": (0,)}
    numbers = op.attr("dot_dimension_numbers", plain)
    left, right = list(range(a.type.rank)), list(range(a.type.rank, a.type.rank + b.type.rank))
    for role in ("batching", "contracting"):
        of_left, of_right = (numbers.get(f"{side}_{role}_dimensions", ()) for side in ("lhs", "rhs"))
        for mine, theirs in zip(of_left, of_right, strict=True):
            right[theirs] = mine
    free = [axis for axis in left + right if not (axis in left and axis in right)]
    kept = [*numbers.get("lhs_batching_dimensions", ()), *free]
    return contraction(w, widened(w, a, type), left, widened(w, b, type), right, kept)


@spells(*hlo("einsum", "unary_einsum"))
def einsum(w: Writer, op: Op) -> Spelt:
    equation = op.attr("einsum_config")
    if not re.fullmatch(r"[A-Za-z,.> -]*", equation):
        raise Unspelt
    return w.code(
        "np.einsum({0}, {1})", f'"{equation}"', listed(widened(w, x, op.result.type) for x in op.operands)
    )


@spells(*hlo("convolution"))
def convolution(w: Writer, op: Op) -> Spelt:
    x, kernel = (widened(w, value, op.result.type) for value in op.operands)
    groups = re.findall(r"\[([bfio\d, ]*)\]", op.attributes["dimension_numbers"].text)
    layout = '"{},{}->{}"'.format(*(re.sub("[, ]", "", group) for group in groups))
    for axis, is_reversed in enumerate(op.ints("window_reversal", ())):
        if is_reversed:
            kernel = w.code("np.flip({0}, {1})", kernel, groups[1].split(", ").index(str(axis)))
    counts = {"groups": op.attr("feature_group_count", 1), "batch_groups": op.attr("batch_group_count", 1)}
    grouping = w.exact(*(f", {name}={count:d}" for name, count in counts.items() if count != 1))
    options = window_options(w, op, spacing="lhs_dilation", dilation="rhs_dilation")
    return w.code("conv({0}, {1}{2}{3}{4})", x, kernel, w.exact(", ", layout), options, grouping)


def transformed(w: Writer, op: Op, x: Expression) -> Expression:
    name, lengths = op.attr("fft_type").lower(), op.ints("fft_length")
    if name not in ("fft", "ifft", "rfft", "irfft"):
        raise Unspelt
    prefix = "" if w.style.is_brief else "np.fft."
    if len(lengths) == 1:
        return w.code(f"{prefix}{name}({{0}}{{1}})", x, f", {lengths[0]}" if name == "irfft" else "")
    return w.code(
        f"{prefix}{name}n({{0}}, {{1}}{{2}})", x, str(lengths), w.exact(f", {tuple(range(-len(lengths), 0))}")
    )


@spells(*hlo("fft"))
def fft(w: Writer, op: Op) -> Spelt:
    return transformed(w, op, w.full(op.operands[0]))


@spells(*hlo("cholesky"))
def cholesky(w: Writer, op: Op) -> Spelt:
    return w.code(
        "np.linalg.cholesky({0}{1})", w.full(op.operands[0]), "" if op.attr("lower") else ", upper=True"
    )


@spells(*hlo("triangular_solve"))
def triangular_solve(w: Writer, op: Op) -> Spelt:
    a, b = map(w.full, op.operands)
    type, is_lower = op.operands[0].type, op.attr("lower")
    template = "np.tril({0}{1})" if is_lower else "np.triu({0}{1})"
    if op.attr("unit_diagonal"):
        ones = w.code("np.eye({0}{1})", type.static_dims[-1], w.exact(", dtype=", w.dtype(type)))
        a = w.code("{0} + {1}", w.code(template, a, ", -1" if is_lower else ", 1"), ones)
    else:
        a = w.code(template, a, "")
    if op.attr("transpose_a") == "ADJOINT":
        a = w.code("{0}.conj()", a)
    if (op.attr("transpose_a") == "NO_TRANSPOSE") != op.attr("left_side"):
        a = w.code("{0}.mT", a)
    return w.code(
        "np.linalg.solve({0}, {1})" if op.attr("left_side") else "np.linalg.solve({0}, {1}.mT).mT", a, b
    )


@spells(*hlo("custom_call"))
def custom_call(w: Writer, op: Op) -> Spelt:
    target = op.attr("call_target_name")
    if target in _ANNOTATIONS:
        return unchanged(w, op)
    if target in ("TopK", "mhlo.topk"):
        return top_k(w, op)
    if target == "shape_assertion":
        w.line("assert ", w.lazy(op.operands[0]))
        return None
    raise Unspelt
