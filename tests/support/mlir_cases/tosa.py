"""Cases of the tosa dialect."""

import math

import numpy as np

from hlo_viz.ir import Attribute, parse_type

from .case import listed, shaped


def _type(shape, element):
    return shaped("tensor", shape, element)


def _constant(case, numbers, element):
    type = _type([len(numbers)], element)
    return case.generic("tosa.const", [], type, f"values = {Attribute.constant(numbers, parse_type(type))}")


def _shape(case, sizes):
    values = f"values = dense<{list(sizes)}> : tensor<{len(sizes)}xindex>"
    return case.generic("tosa.const_shape", [], f"!tosa.shape<{len(sizes)}>", values)


def _array(name, numbers, element="i64"):
    return f"{name} = array<{element}: {listed(numbers)}>"


def _zero_point(case, element):
    return _constant(case, [case.number(-9, 9) if element == "i8" else 0], element)


def _broadcast(case, shape, element, **options):
    return case.input(_type([case.pick(size, size, 1) for size in shape], element), **options)


def _nan_mode(case):
    return f"nan_mode = #tosa.nan_mode<{case.pick('PROPAGATE', 'IGNORE')}>"


def _with_nans(case, shape):
    numbers = case.rng.integers(-9, 9, shape) / 2
    return case.input(_type(shape, "f32"), np.where(case.rng.random(shape) < 0.25, np.nan, numbers))


def floats(case):
    shape = case.shape(case.number(1, 3))
    x, y, flags = _with_nans(case, shape), _broadcast(case, shape, "f32"), _type(shape, "i1")
    unary = ("abs", "ceil", "cos", "exp", "floor", "log", "reciprocal", "rsqrt", "sigmoid", "sin", "tanh")
    case.give(*(case.generic(f"tosa.{name}", [x], x.type) for name in unary))
    case.give(*(case.generic(f"tosa.{name}", [y, x], x.type) for name in ("add", "sub", "pow")))
    case.give(
        *(case.generic(f"tosa.{name}", [x, y], flags) for name in ("equal", "greater", "greater_equal"))
    )
    case.give(
        *(case.generic(f"tosa.{name}", [x, y], x.type, _nan_mode(case)) for name in ("maximum", "minimum"))
    )
    case.give(case.generic("tosa.mul", [x, y, _constant(case, [0], "i8")], x.type))
    case.give(
        case.generic(
            "tosa.clamp", [x], x.type, f"min_val = -1.5 : f32, max_val = 2.0 : f32, {_nan_mode(case)}"
        )
    )
    case.give(case.generic("tosa.select", [_broadcast(case, shape, "i1"), x, y], x.type))


def integers(case):
    shape = case.shape(2)
    x = case.input(_type(shape, "i32"), between=(-9999, 9999))
    y = _broadcast(case, shape, "i32", between=(1, 18))
    binary = (
        "add sub intdiv maximum bitwise_and bitwise_or bitwise_xor logical_left_shift logical_right_shift"
    )
    case.give(*(case.generic(f"tosa.{name}", [x, y], x.type) for name in binary.split()))
    case.give(*(case.generic(f"tosa.{name}", [x], x.type) for name in ("abs", "bitwise_not", "clz")))
    rounds, amount = f"round = {case.pick('true', 'false')}", _broadcast(case, shape, "i32", between=(0, 5))
    case.give(case.generic("tosa.arithmetic_right_shift", [x, amount], x.type, rounds))
    case.give(case.generic("tosa.mul", [x, y, _constant(case, [case.pick(0, 2, 5)], "i8")], x.type))
    small = case.input(_type(shape, "i8"), between=(-128, 127))
    case.give(case.generic("tosa.mul", [small, small, _constant(case, [0], "i8")], x.type))
    case.give(
        case.generic("tosa.negate", [small, _zero_point(case, "i8"), _zero_point(case, "i8")], small.type)
    )
    case.give(case.generic("tosa.clamp", [small], small.type, "min_val = -20 : i8, max_val = 90 : i8"))
    a, b = case.input(_type(shape, "i1")), _broadcast(case, shape, "i1")
    case.give(*(case.generic(f"tosa.logical_{name}", [a, b], a.type) for name in ("and", "or", "xor")))


def casts(case):
    for source, targets in {
        "f32": ("i8", "i32", "f16"),
        "i32": ("i1", "i8", "f32"),
        "i8": ("i32", "f32"),
        "i1": ("i8", "i32"),
    }.items():
        x = case.input(
            _type([6], source), between=case.pick((-3, 3), (-128, 127) if source == "i8" else (-300, 300))
        )
        case.give(*(case.generic("tosa.cast", [x], _type([6], target)) for target in targets))


def quantized(case):
    source, channels = case.pick("i8", "i32"), case.pick(1, 3)
    x = case.input(_type([2, 3], source), between=(-128, 127) if source == "i8" else (-3000, 3000))
    multipliers = _constant(case, case.shape(channels, 2**29, 2**31 - 1), "i32")
    shifts = _constant(case, case.shape(channels, 30, 36), "i8")
    unsigned = ["false", "false"]
    if source == "i8":
        unsigned[case.number(0, 1)] = case.pick("true", "false")
    attributes = (
        f"scale32 = true, rounding_mode = #tosa.rounding_mode<{case.pick('SINGLE', 'DOUBLE')}_ROUND>, "
        f"per_channel = {str(channels > 1).lower()}, "
        f"input_unsigned = {unsigned[0]}, output_unsigned = {unsigned[1]}"
    )
    operands = [x, multipliers, shifts, _zero_point(case, source), _zero_point(case, "i8")]
    case.give(case.generic("tosa.rescale", operands, _type([2, 3], "i8"), attributes))
    element, count, half, result = case.pick(("i8", 256, 128, "i8"), ("i16", 513, 32768, "i32"))
    x, entries = case.input(_type([5], element), between=(-half, half - 1)), case.shape(count, -128, 127)
    case.give(case.generic("tosa.table", [x, _constant(case, entries, element)], _type([5], result)))


def reductions(case):
    shape, axis = case.shape(3), case.number(0, 2)
    kept, along = [*shape[:axis], 1, *shape[axis + 1 :]], f"axis = {axis} : i32"
    for element, names in {"f32": "sum product", "i32": "sum max min", "i1": "all any"}.items():
        x = case.input(_type(shape, element))
        case.give(
            *(case.generic(f"tosa.reduce_{name}", [x], _type(kept, element), along) for name in names.split())
        )
    x = _with_nans(case, shape)
    for name in "max", "min":
        case.give(case.generic(f"tosa.reduce_{name}", [x], _type(kept, "f32"), f"{along}, {_nan_mode(case)}"))
    fewer = _type(shape[:axis] + shape[axis + 1 :], "i32")
    case.give(case.generic("tosa.argmax", [x], fewer, f"{along}, {_nan_mode(case)}"))


def rearranged(case):
    shape, order, axis = case.shape(3, 2), case.order(3), case.number(0, 2)
    x, along = case.input(_type(shape, "i32")), f"axis = {axis} : i32"

    def give(name, operands, sizes, attributes=""):
        case.give(case.generic(f"tosa.{name}", [x, *operands], _type(sizes, "i32"), attributes))

    give("transpose", [], [shape[each] for each in order], _array("perms", order, "i32"))
    give("reverse", [], shape, along)
    give(
        "concat",
        [case.input(x.type)],
        [2 * size if n == axis else size for n, size in enumerate(shape)],
        along,
    )
    give("reshape", [_shape(case, [-1, shape[0]])], [math.prod(shape[1:]), shape[0]])
    sizes, multiples, pads = [size - 1 for size in shape], case.shape(3, 1, 2), case.shape(6, 0, 1)
    give("slice", [_shape(case, case.shape(3, 0, 1)), _shape(case, sizes)], sizes)
    give("tile", [_shape(case, multiples)], np.multiply(shape, multiples))
    give("pad", [_shape(case, pads), _constant(case, [77], "i32")], np.reshape(pads, (3, 2)).sum(1) + shape)
    rows = case.input(_type([shape[0], 2], "i32"), [case.order(shape[1])[:2] for _ in range(shape[0])])
    give("gather", [rows], [shape[0], 2, shape[2]])
    give("scatter", [rows, case.input(_type([shape[0], 2, shape[2]], "i32"), between=(20, 99))], shape)


def _sliding(case, rank, dilates):
    """The sizes of the input, the kernel and the output, and the attributes that tie them together."""
    kernel, out, stride = case.shape(rank, 2, 3), case.shape(rank, 2, 3), case.shape(rank, 1, 2)
    dilation, pads = case.shape(rank, 1, 2 if dilates else 1), case.shape(2 * rank, 0, 1)
    span = (np.array(out) - 1) * stride + (np.array(kernel) - 1) * dilation + 1
    attributes = [_array("pad", pads), _array("stride", stride)]
    attributes.append(_array("dilation", dilation) if dilates else _array("kernel", kernel))
    return span - np.reshape(pads, (rank, 2)).sum(1), kernel, out, listed(attributes)


def products(case):
    (element, wide), (batch, depth, count) = case.pick(("f32", "f32"), ("i8", "i32")), case.shape(3, 1, 2)
    zeros = [_zero_point(case, element) for _ in "ab"]
    a, b = case.input(_type([batch, 3, depth], element)), case.input(_type([batch, depth, count], element))
    case.give(case.generic("tosa.matmul", [a, b, *zeros], _type([batch, 3, count], wide)))
    for name, rank in ("conv2d", 2), ("conv3d", 3), ("depthwise_conv2d", 2):
        image, kernel, out, attributes = _sliding(case, rank, True)
        is_depthwise = name.startswith("depthwise")
        weights = [*kernel, depth, count] if is_depthwise else [count, *kernel, depth]
        channels = depth * count if is_depthwise else count
        operands = [case.input(_type(each, element)) for each in ([batch, *image, depth], weights)]
        operands += [case.input(_type([case.pick(channels, 1)], wide)), *zeros]
        type = _type([batch, *out, channels], wide)
        case.give(case.generic(f"tosa.{name}", operands, type, f"{attributes}, acc_type = {wide}"))


def transposed_convolution(case):
    image, kernel, stride, pads = (
        case.shape(2, 2, 3),
        case.shape(2, 2, 3),
        case.shape(2, 1, 2),
        case.shape(4, 0, 1),
    )
    out = (np.array(image) - 1) * stride + kernel + np.reshape(pads, (2, 2)).sum(1)
    operands = [case.input(_type(each, "f32")) for each in ([1, *image, 2], [3, *kernel, 2], [3])]
    operands += [_zero_point(case, "f32")] * 2
    attributes = f"{_array('out_pad', pads)}, {_array('stride', stride)}, acc_type = f32"
    case.give(case.generic("tosa.transpose_conv2d", operands, _type([1, *out, 3], "f32"), attributes))


def pools(case):
    for element, wide in ("f32", "f32"), ("i8", "i32"):
        image, _, out, attributes = _sliding(case, 2, False)
        x, type = case.input(_type([1, *image, 2], element), between=(-99, 99)), _type([1, *out, 2], element)
        case.give(case.generic("tosa.max_pool2d", [x], type, attributes))
        zeros = [_zero_point(case, element) for _ in "ab"]
        case.give(case.generic("tosa.avg_pool2d", [x, *zeros], type, f"{attributes}, acc_type = {wide}"))


def resized(case):
    for element, mode, result in (
        ("f32", case.pick("NEAREST_NEIGHBOR", "BILINEAR"), "f32"),
        case.pick(("i8", "NEAREST_NEIGHBOR", "i8"), ("i8", "BILINEAR", "i32")),
    ):
        # For integers, MLIR's own lowering rounds a negative place toward zero, and not down.
        offsets = case.shape(2, -1 if element == "f32" else 0, 1)
        image, up, borders = case.shape(2, 2, 3), case.shape(2, 2, 4), case.shape(2, 0, 1)
        out = (np.array(image) - 1) * up - offsets + borders + 1
        shapes = [_shape(case, each) for each in ([up[0], 1, up[1], 1], offsets, borders)]
        x, type = case.input(_type([1, *image, 2], element)), _type([1, *out, 2], result)
        case.give(case.generic("tosa.resize", [x, *shapes], type, f"mode = #tosa.resize_mode<{mode}>"))


def spectra(case):
    rows, columns = case.pick(2, 4), case.pick(2, 4, 8)
    real, imaginary = (case.input(_type([2, rows, columns], "f32")) for _ in "ab")
    half = _type([2, rows, columns // 2 + 1], "f32")
    for name, operands, type, attributes in (
        ("fft2d", [real, imaginary], real.type, f"{{inverse = {case.pick('true', 'false')}}}"),
        ("rfft2d", [real], half, ""),
    ):
        results, types = [case.fresh(type) for _ in "ab"], listed(value.type for value in operands)
        call = f'"tosa.{name}"({listed(operands)}) {attributes}'
        case.add(f"{listed(results)} = {call} : ({types}) -> ({type}, {type})")
        case.give(*results)


def control_flow(case):
    cell, flag = "tensor<i32>", "tensor<i1>"
    x, limit = case.input(cell, between=(1, 5)), case.input(cell, between=(0, 50))

    def region(name, type, operands):
        body = f"%r = tosa.{name} {operands} : ({cell}, {cell}) -> {type}\ntosa.yield %r : {type}"
        return f"{{\n^bb0(%a: {cell}):\n{body}\n}}"

    regions = region("greater", flag, f"{limit}, %a"), region("add", cell, "%a, %a")
    case.give(case.op(f'"tosa.while_loop"({x}) ({listed(regions)}) : ({cell}) -> {cell}', cell))
    regions = region("add", cell, "%a, %a"), region("sub", cell, f"%a, {limit}")
    case.give(
        case.op(
            f'"tosa.cond_if"({case.input(flag)}, {x}) ({listed(regions)}) : ({flag}, {cell}) -> {cell}', cell
        )
    )


WRITERS = [
    floats,
    integers,
    casts,
    quantized,
    reductions,
    rearranged,
    products,
    transposed_convolution,
    pools,
    resized,
    spectra,
    control_flow,
]
