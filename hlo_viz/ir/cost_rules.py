"""Each op's FLOPs and bytes, counted as XLA's cost analysis counts them."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from .cost import bytes_in
from .gemms import gemm_of, is_gemm
from .graph import Graph
from .known_ops import ELEMENTWISE
from .nodes import Op, Value
from .op_info import define_op, hlo
from .trip_counts import affine_trips, for_trips, while_trips

_MOVES = """
    broadcast broadcast_in_dim concatenate copy dynamic_broadcast_in_dim dynamic_iota dynamic_reshape iota pad
    reshape reverse transpose
    all_gather all_to_all collective_broadcast collective_permute infeed outfeed recv send
"""
# XLA runs these in two halves. The start reads the operands, and the end writes the results.
_IN_HALVES = """
    all_gather all_reduce all_to_all async call collective_broadcast collective_permute copy fusion
    reduce_scatter
"""
_FREE = """
    arith.index_cast affine.apply affine.min affine.max bufferization.* builtin.unrealized_conversion_cast
    cf.* func.func func.constant linalg.index memref.* tensor.cast tensor.collapse_shape tensor.dim
    tensor.empty tensor.expand_shape ub.poison __fake_fork__ __fake_join__ hlo_viz.case_from scf.if
    scf.index_switch scf.execute_region vector.bitcast vector.broadcast vector.extract vector.shuffle
    vector.extract_strided_slice vector.from_elements vector.insert vector.insert_strided_slice
    vector.shape_cast vector.transpose
"""
_HLO_FREE = """
    add_dependency after_all bitcast case create_token domain get_dimension_size get_tuple_element if
    optimization_barrier partition_id replica_id tuple
"""
_LINALG = "generic fill copy map reduce matmul batch_matmul transpose"
_SLICES = ("slice", "dynamic_slice")
_MARKERS = ("Sharding", "LayoutConstraint", "annotate_device_placement")
_MAP_RESULTS = re.compile(r"-> \((.*)\)>")
_WINDOW_DIMENSIONS = re.compile(r"\[([^\]]*)\]")


def _elements(value: Value) -> int:
    return value.type.size if value.type.is_shaped else 1


def _total_bytes(values: Sequence[Value]) -> int:
    return sum(map(bytes_in, values))


def _free(op: Op) -> tuple[int, int]:
    return 0, 0


def _moves(op: Op) -> int:
    return 0


def _elementwise(op: Op) -> int:
    """One FLOP an element. Arithmetic on indices only finds the data, and counts as none."""
    is_indexing = any(value.type.element == "index" for value in (*op.operands, *op.results))
    return 0 if is_indexing else _elements(op.results[0])


def _dot(op: Op) -> int:
    numbers = op.attr("dot_dimension_numbers", {})
    contracted = numbers.get("lhs_contracting_dimensions", ()) if op.short_name == "dot_general" else [-1]
    sizes = op.operands[0].type.static_dims
    return 2 * _elements(op.results[0]) * math.prod(sizes[axis] for axis in contracted)


def _custom_call(op: Op) -> tuple[int, int] | None:
    if not is_gemm(op):
        return (0, 0) if op.attr("call_target_name") in _MARKERS else None
    sizes = op.operands[0].type.static_dims
    summed = gemm_of(op).dimensions.get("lhs_contracting_dimensions", ())
    flops = 2 * _elements(op.results[0]) * math.prod(sizes[axis] for axis in summed)
    return flops, _total_bytes((*op.operands, op.results[0]))


def _foreign_dot(op: Op) -> int:
    """The FLOPs of a product whose attributes are still HLO's text, as in `{0,2}`."""
    axes = map(int, re.findall(r"\d+", op.attr("lhs_contracting_dims", "")))
    sizes = op.operands[0].type.static_dims
    return 2 * _elements(op.results[0]) * math.prod(sizes[axis] for axis in axes if axis < len(sizes))


def _all_elements(op: Op, graph: Graph | None = None) -> int:
    return sum(map(_elements, op.results))


def _einsum(op: Op) -> int | None:
    terms = op.attr("einsum_config").partition("->")[0].replace(" ", "").split(",")
    if [len(term) for term in terms] != [value.type.rank for value in op.operands] or "." in "".join(terms):
        return None
    letters, shapes = "".join(terms), (value.type.static_dims for value in op.operands)
    sizes = dict(zip(letters, (size for shape in shapes for size in shape), strict=True))
    return len(op.operands) * math.prod(sizes.values())


def _convolution(op: Op) -> int:
    """Two FLOPs a product, without those with padding or with the holes of a dilated input."""
    orders = _WINDOW_DIMENSIONS.findall(op.attributes["dimension_numbers"].text)
    image, kernel, output = (
        dict(zip(order.replace(" ", "").split(","), value.type.static_dims, strict=True))
        for order, value in zip(orders, (*op.operands, op.result), strict=True)
    )
    products = output["b"] * output["f"] * kernel["i"]
    for axis in range(len(output) - 2):
        stride, spread, dilation = (
            op.ints(name)[axis] if name in op.attributes else 1
            for name in ("window_strides", "lhs_dilation", "rhs_dilation")
        )
        low = int(op.attr("padding")[axis][0]) if "padding" in op.attributes else 0
        places = (
            np.arange(output[str(axis)])[:, None] * stride + np.arange(kernel[str(axis)]) * dilation - low
        )
        products *= int(((places >= 0) & (places % spread == 0) & (places < image[str(axis)] * spread)).sum())
    return 2 * products


def _fft(op: Op) -> int:
    return 8 * _elements(op.operands[0]) * math.prod(size.bit_length() - 1 for size in op.ints("fft_length"))


def _slice(op: Op) -> tuple[int, int]:
    """A slice reads only what it returns. XLA counts one index, however many there are."""
    return 0, 2 * bytes_in(op.result) + _total_bytes(op.operands[1:2])


def _update_slice(op: Op) -> tuple[int, int]:
    return 0, 2 * bytes_in(op.operands[1]) + _total_bytes(op.operands[2:3])


def _scatter(op: Op) -> tuple[int, int]:
    count = len(op.results)
    return 0, 3 * _total_bytes(op.operands[count + 1 :]) + bytes_in(op.operands[count])


def _fusion(op: Op) -> tuple[int, int]:
    """A fusion moves what crosses its border. Of an operand that it slices or updates, that is the slice."""
    block = op.regions[0].block
    whole = set(block.terminator.operands)
    parts: dict[Value, int] = defaultdict(int)
    written = {value: bytes_in(value) for value in block.terminator.operands}
    for inner in block.ops[:-1]:
        used = inner.operands
        if inner.short_name in _SLICES:
            parts[used[0]] += bytes_in(inner.result)
        elif inner.short_name == "dynamic_update_slice" and inner.result in written:
            written[inner.result] = bytes_in(used[1])
        else:
            whole.update(used[:1])
        whole.update(used[1:])
    read = sum(bytes_in(argument) if argument in whole else parts[argument] for argument in block.arguments)
    return 0, read + sum(written.values())


def _one_element(op: Op) -> tuple[int, int]:
    element = (op.results[0] if op.short_name in ("load", "extract") else op.operands[0]).type
    return 0, element.dtype.itemsize


def _window(op: Op) -> int:
    return math.prod(op.ints("window_dimensions", ()))


def _selections(op: Op, graph: Graph) -> Sequence[int]:
    return _elements(op.operands[1]) * (_window(op) - 1), _elements(op.operands[1])


def _comparisons(op: Op, graph: Graph) -> int:
    length = op.operands[0].type.static_dims[op.attr("dimension", -1)]
    return _elements(op.operands[0]) * int(length - 1).bit_length()


def _iterations(op: Op, graph: Graph) -> int | None:
    """How often a linalg op's body runs. Its loops are as long as the dimensions that they index."""
    maps = op.attr("indexing_maps")
    if not maps:
        return max(map(_elements, op.operands))
    sizes = {}
    for text, operand in zip(maps, op.operands, strict=False):
        results = _MAP_RESULTS.search(str(text))
        indices = results[1].split(", ") if results else []
        for index, size in zip(indices, operand.type.static_dims, strict=False):
            if re.fullmatch(r"d\d+", index):
                sizes[index] = size
    return math.prod(sizes.values()) if len(sizes) == len(set(re.findall(r"\bd\d+", str(maps)))) else None


def _linalg(op: Op) -> tuple[int, int]:
    """A linalg op moves its operands. A tensor result counts as the buffer in its place would."""
    return 0, _total_bytes(op.operands)


define_op(*ELEMENTWISE, "complex.*", cost=_elementwise)
define_op("vector.reduction", cost=lambda op: _elements(op.operands[0]) - 1)
define_op("vector.fma", "math.fma", *hlo("fma"), cost=lambda op: 2 * _elements(op.result))
define_op(*hlo(*_MOVES.split()), "memref.copy", "tensor.from_elements", "tensor.splat", cost=_moves)
define_op(*_FREE.split(), *hlo(*_HLO_FREE.split()), "sdy.*", cost=_free)
define_op(*hlo("custom_call"), cost=_custom_call)

define_op(*hlo("dot", "dot_general"), cost=_dot)
define_op(*hlo("einsum", "unary_einsum"), cost=_einsum)
define_op(*hlo("convolution"), cost=_convolution)
define_op(*hlo("fft"), cost=_fft)
define_op(*hlo("cholesky"), cost=lambda op: _elements(op.result) * op.result.type.static_dims[-1] // 3)
define_op(
    *hlo("triangular_solve"), cost=lambda op: _elements(op.result) * op.operands[0].type.static_dims[-1]
)
define_op(*hlo(*_SLICES, "gather"), "tensor.extract_slice", cost=_slice)
define_op(*hlo("dynamic_update_slice"), cost=_update_slice)
define_op("tensor.insert_slice", cost=lambda op: (0, 2 * bytes_in(op.operands[0])))
define_op("tensor.extract", "tensor.insert", cost=_one_element)
define_op("memref.load", "memref.store", "affine.load", "affine.store", cost=_one_element)

define_op(*hlo("reduce", "reduce_window", "select_and_scatter", "sort", "map"), cost=_moves)
define_op(*hlo("reduce"), repeats=lambda op, _: max(_elements(op.operands[0]) - _elements(op.results[0]), 0))
define_op(*hlo("reduce_window"), repeats=lambda op, _: _elements(op.results[0]) * (_window(op) - 1))
define_op(*hlo("select_and_scatter"), repeats=_selections)
define_op(*hlo("sort"), repeats=_comparisons)
define_op(*hlo("map"), repeats=lambda op, _: _elements(op.result))
define_op(*hlo("scatter"), cost=_scatter, repeats=lambda op, _: _elements(op.operands[-1]))
define_op("mhlo.fusion", cost=_fusion)
define_op(*hlo("all_reduce", "reduce_scatter"), cost=_moves, repeats=_all_elements)
define_op(*hlo("rng", "rng_bit_generator"), cost=_all_elements)
define_op("xla.dot", "xla.scaled_dot", cost=_foreign_dot)
define_op(
    *(f"xla.{name}_start" for name in _IN_HALVES.split()), cost=lambda op: (0, _total_bytes(op.operands))
)
define_op(*(f"xla.{name}_done" for name in _IN_HALVES.split()), cost=lambda op: (0, _total_bytes(op.results)))
define_op("xla.all_reduce_start", repeats=_all_elements)
define_op(
    "xla.reduce_scatter_start", repeats=lambda op, _: sum(map(_elements, op.results[len(op.operands) :]))
)
define_op("xla.reduce_scatter", "xla.all_reduce", cost=_moves, repeats=_all_elements)
define_op("xla.constant", cost=_free)
define_op(*(f"linalg.{name}" for name in _LINALG.split()), cost=_linalg, repeats=_iterations)

define_op(*hlo("while"), "scf.while", cost=_free, repeats=while_trips)
define_op("scf.for", cost=_free, repeats=for_trips)
define_op("affine.for", cost=_free, repeats=affine_trips, control_flow=True)
