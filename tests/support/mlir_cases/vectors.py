"""Cases of the vector dialect."""

from .case import affine_map, listed, projection, shaped

_KINDS = {
    "f32": ("add", "mul", "minimumf", "maximumf", "minnumf", "maxnumf"),
    "i32": ("add", "mul", "and", "or", "xor", "minsi", "minui", "maxsi", "maxui"),
}


def _vector(case, shape, element):
    return case.input(shaped("vector", shape, element))


def _maybe_masked(case, shape, text, type):
    # MLIR's own lowering of a masked maximumf starts from a number next to zero.
    if case.pick(True, True, False) and "maximumf" not in text:
        mask = _vector(case, shape, "i1")
        text = f"vector.mask {mask} {{ {text} }} : {mask.type}" + (f" -> {type}" if type else "")
    return case.op(text, type) if type else case.add(text)


def _transfer(case, broadcasts):
    """A buffer, where to start, the attributes, and the shapes of the vector and of its mask."""
    # MLIR's own lowering mixes up the mask of a transfer that both permutes axes and skips an inner one.
    rank = case.number(1, 3)
    sizes, axes = case.shape(3, 2), [3 - rank + axis for axis in case.order(rank)]
    if broadcasts and len(axes) < 3:
        axes.insert(case.number(0, len(axes)), None)
    shape, starts = case.shape(len(axes), 2, 3), [case.number(0, size - 1) for size in sizes]
    fits = [
        axis is None or (starts[axis] + size <= sizes[axis] and case.pick(True, False))
        for axis, size in zip(axes, shape, strict=True)
    ]
    permutation = affine_map(3, [0 if axis is None else f"d{axis}" for axis in axes])
    attributes = f"{{permutation_map = {permutation}, in_bounds = {str(fits).lower()}}}"
    mask = [shape[axes.index(axis)] for axis in range(3) if axis in axes]
    buffer = case.input(shaped("memref", sizes, "i32"))
    return buffer, f"{buffer}[{listed(map(case.index, starts))}]", attributes, shape, mask


def transfer_read(case):
    buffer, at, attributes, shape, mask = _transfer(case, case.pick(True, False))
    type, padding = shaped("vector", shape, "i32"), case.input("i32", 77)
    start, end = f"vector.transfer_read {at}, {padding}", f"{attributes} : {buffer.type}, {type}"
    case.give(case.op(f"{start}, {_vector(case, mask, 'i1')} {end}", type))
    case.give(_maybe_masked(case, mask, f"{start} {end}", type))


def transfer_write(case):
    buffer, at, attributes, shape, mask = _transfer(case, False)
    x = case.input(shaped("vector", shape, "i32"), between=(20, 99))
    _maybe_masked(case, mask, f"vector.transfer_write {x}, {at} {attributes} : {x.type}, {buffer.type}", None)


def masked_accesses(case):
    """The last lanes may lie past the end, and are then off."""
    for load, store in ("maskedload", "maskedstore"), ("expandload", "compressstore"):
        buffer, column = case.input("memref<2x6xf32>"), case.number(0, 4)
        mask = case.input("vector<4xi1>", [column + lane < 6 and case.pick(0, 1, 1) for lane in range(4)])
        x, at = _vector(case, [4], "f32"), f"{buffer}[{case.index(case.number(0, 1))}, {case.index(column)}]"
        operands = f"{at}, {mask}, {x} : {buffer.type}, {mask.type}, {x.type}"
        case.give(case.op(f"vector.{load} {operands} into {x.type}", x.type))
        case.add(f"vector.{store} {operands}")


def gather_and_scatter(case):
    for name, shape in ("gather", case.shape(case.number(1, 2), 2)), ("scatter", [5]):
        buffer, x, mask = (
            case.input("memref<3x6xi32>"),
            _vector(case, shape, "i32"),
            _vector(case, shape, "i1"),
        )
        offsets = case.input(x.type, between=case.pick((-1, 3), (-5, 9)))
        at = f"{buffer}[{case.index(1)}, {case.index(case.number(1, 2))}][{offsets}]"
        text = f"vector.{name} {at}, {mask}, {x} : {buffer.type}, {x.type}, {mask.type}, {x.type}"
        if name == "gather":
            case.give(case.op(f"{text} into {x.type}", x.type))
        else:
            case.add(text)


def reductions(case):
    for element, kinds in _KINDS.items():
        row, start = _vector(case, [5], element), case.input(element)
        for kind in kinds:
            text = f"vector.reduction <{kind}>, {row}, {start} : {row.type} into {element}"
            case.give(_maybe_masked(case, [5], text, element))
        shape, axis = case.shape(2, 2), case.number(0, 1)
        x, starts = _vector(case, shape, element), _vector(case, [shape[1 - axis]], element)
        text = f"vector.multi_reduction <{case.pick(*kinds)}>, {x}, {starts} [{axis}]"
        case.give(_maybe_masked(case, shape, f"{text} : {x.type} to {starts.type}", starts.type))


def scans(case):
    element, shape, axis = case.pick(*_KINDS), case.shape(2, 2), case.number(0, 1)
    x, starts = _vector(case, shape, element), _vector(case, [shape[1 - axis]], element)
    results = case.fresh(x.type), case.fresh(starts.type)
    attributes = f"{{inclusive = {case.pick('true', 'false')}, reduction_dim = {axis} : i64}}"
    operands = f"<{case.pick(*_KINDS[element])}>, {x}, {starts}"
    case.add(f"{listed(results)} = vector.scan {operands} {attributes} : {x.type}, {starts.type}")
    case.give(*results)


def products(case):
    element, sizes = case.pick(*_KINDS), case.shape(3, 2, 3)
    axes = [case.pick(each, each[::-1]) for each in ([0, 2], [2, 1])] + [[0, 1]]
    a, b, total = (_vector(case, [sizes[axis] for axis in each], element) for each in axes)
    maps = listed(projection(3, each) for each in axes)
    attributes = f'{{indexing_maps = [{maps}], iterator_types = ["parallel", "parallel", "reduction"]}}'
    text = f"vector.contract {attributes} {a}, {b}, {total} : {a.type}, {b.type} into {total.type}"
    case.give(_maybe_masked(case, sizes, text, total.type))
    a, b = (_vector(case, [size], element) for size in sizes[:2])
    kind = f"{{kind = #vector.kind<{case.pick(*_KINDS[element])}>}}"
    text = f"vector.outerproduct {a}, {b}, {total} {kind} : {a.type}, {b.type}"
    case.give(_maybe_masked(case, sizes[:2], text, total.type))


def rearranged(case):
    shape, order = case.shape(3, 2, 3), case.order(3)
    x, turned = _vector(case, shape, "i32"), shaped("vector", [shape[axis] for axis in order], "i32")
    case.give(case.op(f"vector.transpose {x}, {order} : {x.type} to {turned}", turned))
    a, b = (_vector(case, [4], "i32") for _ in "ab")
    case.give(case.op(f"vector.shuffle {a}, {b} {case.shape(4, 0, 7)} : {a.type}, {b.type}", a.type))
    case.give(case.op(f"vector.interleave {a}, {b} : {a.type} -> vector<8xi32>", "vector<8xi32>"))
    case.give(case.op(f"vector.bitcast {a} : {a.type} to vector<8xi16>", "vector<8xi16>"))
    case.give(case.op(f"vector.extract {a}[{case.index(case.number(0, 3))}] : i32 from {a.type}", "i32"))
    ends, mask = listed(case.index(case.number(-1, 4)) for _ in shape), shaped("vector", shape, "i1")
    case.give(case.op(f"vector.create_mask {ends} : {mask}", mask))


WRITERS = [
    transfer_read,
    transfer_write,
    masked_accesses,
    gather_and_scatter,
    reductions,
    scans,
    products,
    rearranged,
]
