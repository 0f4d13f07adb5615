"""What a picture says under an op's name. An op with no label of its own shows its attributes."""

from string import ascii_lowercase

from .collectives import AXES
from .enums import FLOAT_PREDICATES, INTEGER_PREDICATES
from .nodes import Op
from .op_info import define_op, hlo

# How a picture names an attribute, of any op. "" shows only its value. None hides bookkeeping, and what
# the types already say.
ATTRIBUTE_LABELS: dict[str, str | None] = {
    **dict.fromkeys(("sym_name", "sym_visibility", "function_type", "arg_attrs", "res_attrs")),
    **dict.fromkeys(("operandSegmentSizes", "fastmath", "overflowFlags", "precision_config")),
    **dict.fromkeys(("compare_type", "strides", "sizes", "slice_sizes", "__base_coord__")),
    **dict.fromkeys(("xla_shape", "source_layout", "result_layout", "operand_layouts", "result_layouts")),
    **dict.fromkeys(("channel_handle", "use_global_device_ids", "api_version", "backend_config")),
    **dict.fromkeys(("value", "comparison_direction", "einsum_config", "fft_type", "call_target_name"), ""),
    "broadcast_dimensions": "dims",
    "iota_dimension": "along dim",
    "__unroll__": "factors",
}
# An attribute does nothing, and is not shown, where all its numbers are this one.
IDLE_NUMBERS = {
    **dict.fromkeys(("batch_group_count", "feature_group_count", "window_strides", "window_dilations"), 1),
    **dict.fromkeys(("base_dilations", "lhs_dilation", "rhs_dilation"), 1),
    **dict.fromkeys(
        ("padding", "interior_padding", "edge_padding_low", "edge_padding_high", "window_reversal"), 0
    ),
}
_COUNTERS = ascii_lowercase[8:] + ascii_lowercase[:8]


def _listed(op: Op, *names: str) -> list[str]:
    values = {name: op.attr(name) for name in names if name in op.attributes}
    return [
        f"{name} {value if isinstance(value, str | int) else list(op.ints(name))}"
        for name, value in values.items()
    ]


def _slice(op: Op) -> list[str]:
    if any(stride != 1 for stride in op.ints("strides")):
        return _listed(op, "start_indices", "limit_indices", "strides")
    return _listed(op, "start_indices", "limit_indices")


def _fft_plan(op: Op) -> list[str]:
    return _listed(op, "type", "batch", "dims", "in_strides", "out_strides")


def _product(op: Op) -> list[str]:
    """Writes a dot_general as NumPy would, and then the dimensions that it pairs."""
    numbers = op.attr("dot_dimension_numbers")
    batch, summed = (
        [list(numbers.get(f"{side}_{kind}_dimensions", ())) for side in ("lhs", "rhs")]
        for kind in ("batching", "contracting")
    )
    pairs = [f"{name} {a} × {b}" for name, (a, b) in (("batch", batch), ("contract", summed)) if a]
    shapes = [value.type.shape for value in op.operands]
    if shapes[0] is None or shapes[1] is None:
        return pairs
    ranks = len(shapes[0]), len(shapes[1])
    return [_matmul(ranks, batch, summed) or _einsum(ranks, batch, summed), *pairs]


def _matmul(ranks: tuple[int, int], batch: list[list[int]], summed: list[list[int]]) -> str:
    """Gives `lhs @ rhs` with any transposes, or nothing where `@` means something else."""
    leading = list(range(len(batch[0])))
    if len(summed[0]) != 1 or batch != [leading, leading]:
        return ""
    (left,), (right,) = summed
    own = [rank - len(leading) for rank in ranks]
    is_last = left == ranks[0] - 1
    if (leading and own != [2, 2]) or own[1] > 2 or (own[0] > 2 and not is_last):
        return ""
    transposed = ".mT" if leading else ".T"
    return f"lhs{'' if is_last else transposed} @ rhs{'' if right == len(leading) else transposed}"


def _einsum(ranks: tuple[int, int], batch: list[list[int]], summed: list[list[int]]) -> str:
    if sum(ranks) > len(_COUNTERS):
        return "einsum"
    left, unused = _COUNTERS[: ranks[0]], iter(_COUNTERS[ranks[0] :])
    partners = dict(zip(batch[1] + summed[1], batch[0] + summed[0], strict=True))
    right = "".join(left[partners[dim]] if dim in partners else next(unused) for dim in range(ranks[1]))
    free = [letter for letter in left + right if (letter in left) != (letter in right)]
    return f"{left},{right}->{''.join([left[dim] for dim in batch[0]] + free)}"


def _collective(op: Op) -> list[str]:
    """Tells which dimension travels, and between how many devices."""
    dimensions = {
        "all_gather_dim": "along dim",
        "scatter_dimension": "along dim",
        "split_dimension": "splits dim",
        "concat_dimension": "joins dim",
    }
    lines = [f"{words} {op.attr(name)}" for name, words in dimensions.items() if name in op.attributes]
    shape: tuple[int, ...] = getattr(op.attr("replica_groups"), "shape", ())
    if len(shape) == 2 and all(shape) and AXES not in op.attributes:
        groups, devices = shape
        lines.append(f"{devices} devices" if groups == 1 else f"{groups} groups of {devices} devices")
    return lines


define_op("arith.cmpi", label=lambda op: INTEGER_PREDICATES[op.attr("predicate")])
define_op("arith.cmpf", label=lambda op: FLOAT_PREDICATES[op.attr("predicate")])
define_op("ub.poison", label=lambda op: "")
define_op("mhlo.fusion", label=lambda op: op.attr("xla.name", ()))
define_op(*hlo("slice"), label=_slice)
define_op(*hlo("dot_general"), label=_product)
define_op(
    *hlo("all_gather", "all_reduce", "all_to_all", "reduce_scatter", "collective_broadcast"),
    label=_collective,
)
define_op("tfrt_gpu.fft.create", label=_fft_plan)
