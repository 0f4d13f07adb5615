"""Cases of tensor and linalg."""

from .case import affine_map, listed, projection, shaped


def _structured(case, name, inputs, output, attributes=""):
    ins = f"ins({listed(inputs)} : {listed(value.type for value in inputs)})"
    text = f"linalg.{name} {attributes} {ins} outs({output} : {output.type}) -> {output.type}"
    return case.op(text, output.type)


def _tensors(case, element, *shapes):
    return [case.input(shaped("tensor", shape, element)) for shape in shapes]


def generic(case):
    sizes, element = case.shape(3), case.pick("f32", "i32")
    axes = [case.order(3), case.order(3)[: case.number(0, 3)], case.order(3)[: case.number(1, 3)]]
    a, b, output = _tensors(case, element, *([sizes[axis] for axis in each] for each in axes))
    kinds = listed('"parallel"' if axis in axes[2] else '"reduction"' for axis in range(3))
    maps, letter = listed(projection(3, each) for each in axes), element[0]
    body = f"""^bb0(%a: {element}, %b: {element}, %sum: {element}):
      %i = linalg.index {case.number(0, 2)} : index
      %n = arith.index_cast %i : index to i32
      %w = arith.{"sitofp" if letter == "f" else "bitcast"} %n : i32 to {element}
      %p = arith.{case.pick("mul", "sub")}{letter} %a, {case.pick("%b", "%w")} : {element}
      %s = arith.add{letter} %sum, %p : {element}
      linalg.yield %s : {element}"""
    operands = f"ins({a}, {b} : {a.type}, {b.type}) outs({output} : {output.type})"
    head = f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
    case.give(case.op(f"{head} {operands} {{\n{body}\n}} -> {output.type}", output.type))


def products(case):
    (b, m, n, k), element = case.shape(4), case.pick("f32", "i32")
    for name, shapes in {
        "matmul": ([m, k], [k, n], [m, n]),
        "batch_matmul": ([b, m, k], [b, k, n], [b, m, n]),
        "matvec": ([m, k], [k], [m]),
        "dot": ([k], [k], []),
        "add": ([m, n],) * 3,
    }.items():
        *inputs, output = _tensors(case, element, *shapes)
        case.give(_structured(case, name, inputs, output))


def windows(case):
    (stride, dilation), (channels, filters), kernel, out = (case.shape(2, 1, 2) for _ in range(4))
    image = [
        1,
        *((o - 1) * stride + (k - 1) * dilation + 1 for o, k in zip(out, kernel, strict=True)),
        channels,
    ]
    attributes = (
        f"{{strides = dense<{stride}> : tensor<2xi64>, dilations = dense<{dilation}> : tensor<2xi64>}}"
    )
    for name, weights, depth in (
        ("conv_2d_nhwc_hwcf", [*kernel, channels, filters], filters),
        ("depthwise_conv_2d_nhwc_hwc", [*kernel, channels], channels),
        (case.pick("pooling_nhwc_max", "pooling_nhwc_sum"), kernel, channels),
    ):
        *inputs, output = _tensors(case, "f32", image, weights, [1, *out, depth])
        case.give(_structured(case, name, inputs, output, attributes))


def rearranged(case):
    shape, order, axis = case.shape(3), case.order(3), case.number(0, 2)
    fewer = shape[:axis] + shape[axis + 1 :]
    x, turned, total, spread = _tensors(case, "i32", shape, [shape[each] for each in order], fewer, shape)
    for name, source, output, rest in (
        ("transpose", x, turned, f"permutation = {order}"),
        ("reduce { arith.maxsi }", x, total, f"dimensions = [{axis}]"),
        ("broadcast", total, spread, f"dimensions = [{axis}]"),
    ):
        operands = f"ins({source} : {source.type}) outs({output} : {output.type})"
        case.give(case.op(f"linalg.{name} {operands} {rest}", output.type))


def slices(case):
    """Some sizes are dynamic, and may be 1 at run time. Only a size that is written as 1 may be dropped."""
    (x, other), sizes = _tensors(case, "i32", [5, 5, 5], [5, 5, 5]), case.shape(3, 1, 2)
    keeps_ones = case.pick(True, False, False)
    written = [case.pick(size, size, case.index(size)) for size in sizes]
    kept = [size if isinstance(size, int) else "?" for size in written if size != 1 or keeps_ones]
    type = shaped("tensor", kept, "i32")

    def where():
        return f"{case.shape(3, 0, 2)} [{listed(written)}] {case.shape(3, 1, 2)}"

    part = case.op(f"tensor.extract_slice {x}{where()} : {x.type} to {type}", type)
    case.give(
        part, case.op(f"tensor.insert_slice {part} into {other}{where()} : {type} into {x.type}", x.type)
    )


def padded(case):
    shape, low, high = case.shape(2), case.shape(2, 0, 2), case.shape(2, 0, 2)
    (x,), padding = _tensors(case, "f32", shape), case.input("f32")
    rows, columns = map(sum, zip(low, shape, high, strict=True))
    type, flat = f"tensor<{rows}x{columns}xf32>", f"tensor<{rows * columns}xf32>"
    body = f"{{ ^bb0(%i: index, %j: index): tensor.yield {padding} : f32 }}"
    result = case.op(f"tensor.pad {x} low{low} high{high} {body} : {x.type} to {type}", type)
    case.give(case.op(f"tensor.collapse_shape {result} [[0, 1]] : {type} into {flat}", flat))


def tiled_in_parallel(case):
    length, tile = case.number(3, 9), case.number(2, 4)
    (x, output), part = _tensors(case, "f32", [length], [length]), "tensor<?xf32>"
    case.give(
        case.op(
            f"""scf.forall (%i) = (0) to ({length}) step ({tile}) shared_outs(%out = {output}) -> {x.type} {{
              %n = affine.min {affine_map(1, [f"{length} - d0", tile])}(%i)
              %a = tensor.extract_slice {x}[%i] [%n] [1] : {x.type} to {part}
              %b = tensor.extract_slice %out[%i] [%n] [1] : {x.type} to {part}
              %c = linalg.mul ins(%a, %b : {part}, {part}) outs(%b : {part}) -> {part}
              scf.forall.in_parallel {{
                tensor.parallel_insert_slice %c into %out[%i] [%n] [1] : {part} into {x.type}
              }}
            }}""",
            x.type,
        )
    )


WRITERS = [generic, products, windows, rearranged, slices, padded, tiled_in_parallel]
