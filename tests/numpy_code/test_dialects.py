"""The code computes what the interpreter does: at the edges of each type, and in generated loop nests."""

from itertools import count, product

import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.numpy_code.spellings.elementwise import template_rule
from tests.support import random_programs
from tests.support.numpy_runs import assert_runs_like_the_interpreter
from tests.support.tools import BUFFERIZE, TOOL, needs_tool, whole_numbers
from tests.support.xla import ELEMENTS

HLO_OPS = {
    "f": "add subtract multiply divide remainder maximum minimum atan2 power",
    "i": "add subtract multiply divide remainder maximum minimum and or xor shift_left "
    "shift_right_logical shift_right_arithmetic",
}
ARITH_OPS = {
    "f": "addf subf mulf divf remf maximumf minimumf maxnumf minnumf",
    "i": "addi subi muli andi ori xori maxsi maxui minsi minui",
}


def edges(element):
    dtype = np.dtype(ELEMENTS[element])
    if dtype.kind == "f":
        return np.array([0, -0.0, 1, -2.5, 0.1, 300, 6e4, np.inf, -np.inf, np.nan], dtype)
    limits = np.iinfo(dtype)
    return np.array([0, 1, 3, 7, 65, limits.max, limits.min, *([-1, -7] if limits.min else [])], dtype)


def program(arguments, lines):
    """Each line is an op's text and its result's type. All the results are returned."""
    names, types = ", ".join(f"%{n}" for n in range(len(lines))), ", ".join(type for _, type in lines)
    body = "\n".join(f"%{n} = {text}" for n, (text, _) in enumerate(lines))
    return viz.parse(f"func.func @main({arguments}) -> ({types}) {{\n{body}\nreturn {names} : {types} }}")


@pytest.mark.parametrize("element", ["i8", "ui8", "i32", "ui64", "i64", "f16", "f32", "f64"])
def test_stablehlo_at_the_edges(element):
    a, b = (x.ravel() for x in np.meshgrid(edges(element), edges(element)))
    type, bits = f"tensor<{a.size}x{element}>", f"tensor<{a.size}xi1>"
    lines = [(f"stablehlo.{name} %a, %b : {type}", type) for name in HLO_OPS[element.lstrip("u")[0]].split()]
    orders = ["", ", TOTALORDER"] if element[0] == "f" else [""]
    for direction, order in product(["EQ", "NE", "LT", "GE"], orders):
        lines.append((f"stablehlo.compare {direction}, %a, %b{order} : ({type}, {type}) -> {bits}", bits))
    for target in (f"tensor<{a.size}x{each}>" for each in ("i1", "i8", "ui32", "i64", "f32")):
        lines.append((f"stablehlo.convert %a : ({type}) -> {target}", target))
    assert_runs_like_the_interpreter(program(f"%a: {type}, %b: {type}", lines), a, b)


@pytest.mark.parametrize("element", ["i8", "i32", "f32"])
def test_constants_keep_their_type(element):
    """A constant is written as a Python number, which neither wraps nor rounds."""
    type, numbers = f"tensor<{element}>", edges(element)[1::2]
    lines = [(f"stablehlo.constant {viz.Attribute.of(np.array(n))}", type) for n in numbers]
    operands = ["%a", *(f"%{n}" for n in range(len(numbers)))]
    for name, a, b in product(HLO_OPS[element[0]].split(), operands, operands):
        lines.append((f"stablehlo.{name} {a}, {b} : {type}", type))
    assert_runs_like_the_interpreter(program(f"%a: {type}", lines), numbers[1])


@pytest.mark.parametrize("element", ["i8", "i32", "f32"])
def test_arith_at_the_edges(element):
    a, b = (x.ravel() for x in np.meshgrid(edges(element), edges(element)))
    type, bits, kind = f"vector<{a.size}x{element}>", f"vector<{a.size}xi1>", element[0]
    lines = [(f"arith.{name} %a, %b : {type}", type) for name in ARITH_OPS[kind].split()]
    for n in range(16 if kind == "f" else 10):
        lines.append((f'"arith.cmp{kind}"(%a, %b) <{{predicate = {n}}}> : ({type}, {type}) -> {bits}', bits))
    if kind == "i":
        lines.append((f"arith.constant dense<2> : {type}", type))
        lines.append((f"arith.maxui %b, %{len(lines) - 1} : {type}", type))
        divisor = f"%{len(lines) - 1}"
        a = np.where(a == np.iinfo(a.dtype).min, -9, a)
        for name in ("divsi", "divui", "remsi", "remui", "ceildivsi", "ceildivui", "floordivsi"):
            lines.append((f"arith.{name} %a, {divisor} : {type}", type))
        for name, wide in (("extsi", "i64"), ("extui", "i64"), ("uitofp", "f64"), ("trunci", "i1")):
            lines.append(
                (f"arith.{name} %a : {type} to {type.replace(element, wide)}", type.replace(element, wide))
            )
    assert_runs_like_the_interpreter(program(f"%a: {type}, %b: {type}", lines), a, b)


def tangled_updates(rng):
    """Tensors that are changed, sliced and swapped in nested loops and branches, and perhaps used again."""
    names, type = (f"%{n}" for n in count()), "tensor<4xi32>"
    both = f"{type}, {type}"

    def block(depth, tensors, indices):
        lines, tensors = [], list(tensors)

        def pick():
            return tensors[-min(rng.geometric(0.55), len(tensors))]

        for _ in range(rng.integers(1, 5)):
            new, other, (i, j) = next(names), next(names), rng.choice(indices, 2)
            kind = rng.integers(7 if depth else 4)
            if kind <= 1:
                lines.append(f"{other} = tensor.extract {pick()}[{i}] : {type}")
                lines.append(f"{new} = tensor.insert {other} into {pick()}[{j}] : {type}")
            elif kind == 2:
                lines.append(f"{other} = tensor.extract_slice {pick()}[1] [3] [1] : {type} to tensor<3xi32>")
                place = f"{pick()}[0] [3] [1]"
                lines.append(f"{new} = tensor.insert_slice {other} into {place} : tensor<3xi32> into {type}")
            elif kind == 3:
                view = f"tensor.extract_slice {pick()}[0] [4] [1] : {type} to {type}"
                lines.append(f"{new} = " + rng.choice([view, f"arith.addi {pick()}, {pick()} : {type}"]))
            elif kind == 4:
                arms = [block(depth - 1, tensors, indices) for _ in range(2)]
                lines.append(f"%if{new[1:]} = arith.cmpi slt, {i}, {j} : index")
                lines.append(
                    f"{other}, {new} = scf.if %if{new[1:]} -> ({both}) {{ {arms[0]} }} else {{ {arms[1]} }}"
                )
            else:
                counter, first, second = next(names), next(names), next(names)
                body = block(depth - 1, [*tensors, first, second], [*indices, counter])
                carried = f"iter_args({first} = {pick()}, {second} = {pick()}) -> ({both})"
                lines.append(
                    f"{other}, {new} = scf.for {counter} = %c0 to %c3 step %c1 {carried} {{ {body} }}"
                )
            if kind >= 4:
                tensors.append(other)
            tensors.append(new)
        return "\n".join([*lines, f"scf.yield {pick()}, {pick()} : {both}"])

    constants = "\n".join(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 3))
    body = "return".join(block(3, ["%x", "%y"], ["%c0", "%c1", "%c3"]).rsplit("scf.yield", 1))
    return f"func.func @main(%x: {type}, %y: {type}) -> ({both}) {{\n{constants}\n{body} }}"


def test_a_tensor_is_changed_in_place_only_if_nothing_can_tell():
    for seed in range(80):
        module = viz.parse(tangled_updates(np.random.default_rng(seed)))
        assert_runs_like_the_interpreter(module, *np.int32([[1, 20, 300, 4000], [-5, -60, -700, -8000]]))


@pytest.mark.parametrize("seed", range(4))
def test_branches_sorts_and_vectors_before_and_after_our_passes(seed):
    rng = np.random.default_rng(seed)
    sort, keys, _ = random_programs.sort(rng)
    vectors, tile, operands, _ = random_programs.vector_chain(rng)
    cases = [(random_programs.raw_branches(rng, 3), np.int32([seed - 1, 1]), ())]
    cases.append((vectors, operands, [viz.passes.unroll_vectors(tile)]))
    if "bf16" not in sort:
        cases.append((sort, keys, ()))
    for text, arguments, passes in cases:
        module = viz.parse(text)
        for each in module, *(step.after for step in viz.trace(module, *passes)):
            assert_runs_like_the_interpreter(each, *arguments)


LAYER = """
#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
func.func @main(%x: tensor<4x6xf32>, %w: tensor<5x6xf32>, %b: tensor<5xf32>)
    -> (tensor<4xf32>, tensor<3xf32>) {
  %zero = arith.constant 0.0 : f32
  %0 = tensor.empty() : tensor<6x5xf32>
  %wt = linalg.transpose ins(%w : tensor<5x6xf32>) outs(%0 : tensor<6x5xf32>) permutation = [1, 0]
  %1 = tensor.empty() : tensor<4x5xf32>
  %biases = linalg.broadcast ins(%b : tensor<5xf32>) outs(%1 : tensor<4x5xf32>) dimensions = [0]
  %y = linalg.matmul ins(%x, %wt : tensor<4x6xf32>, tensor<6x5xf32>)
                     outs(%biases : tensor<4x5xf32>) -> tensor<4x5xf32>
  %2 = tensor.empty() : tensor<4xf32>
  %3 = linalg.fill ins(%zero : f32) outs(%2 : tensor<4xf32>) -> tensor<4xf32>
  %sums = linalg.generic {indexing_maps = [#all, #row], iterator_types = ["parallel", "reduction"]}
      ins(%y : tensor<4x5xf32>) outs(%3 : tensor<4xf32>) {
  ^bb0(%in: f32, %out: f32):
    %4 = arith.maximumf %in, %zero : f32
    %5 = arith.addf %out, %4 : f32
    linalg.yield %5 : f32
  } -> tensor<4xf32>
  %6 = tensor.extract_slice %b[1] [2] [2] : tensor<5xf32> to tensor<2xf32>
  %7 = arith.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %smooth = linalg.conv_1d ins(%sums, %6 : tensor<4xf32>, tensor<2xf32>)
                           outs(%7 : tensor<3xf32>) -> tensor<3xf32>
  return %sums, %smooth : tensor<4xf32>, tensor<3xf32>
}
"""


@needs_tool
@pytest.mark.parametrize(
    "lowering",
    [
        "convert-linalg-to-affine-loops,func.func(affine-loop-tile{tile-size=3},lower-affine),convert-scf-to-cf",
        "convert-linalg-to-parallel-loops,scf-parallel-loop-tiling{parallel-loop-tile-sizes=2}",
        "convert-linalg-to-affine-loops,func.func(affine-super-vectorize{virtual-vector-size=4})",
        "convert-linalg-to-loops,scf-for-to-while,expand-strided-metadata",
    ],
)
def test_each_stage_of_a_lowering(lowering):
    module, arguments = viz.parse(LAYER, tool=TOOL), whole_numbers((4, 6), (5, 6), 5)
    passes = viz.passes.mlir(f"linalg-generalize-named-ops,{BUFFERIZE},{lowering}", tool=TOOL)
    want = viz.run(module, *arguments)
    for each in module, *(step.after for step in viz.trace(module, passes)):
        assert "not NumPy" not in assert_runs_like_the_interpreter(each, *arguments, want=want)


@needs_tool
def test_a_tosa_layer():
    module = viz.parse(
        """
        func.func @main(%x: tensor<1x2x3xf32>, %w: tensor<1x4x3xf32>) -> tensor<2x4xf32> {
          %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
          %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
          %0 = tosa.transpose %w {perms = array<i32: 0, 2, 1>} : (tensor<1x4x3xf32>) -> tensor<1x3x4xf32>
          %1 = tosa.matmul %x, %0, %zero, %zero
            : (tensor<1x2x3xf32>, tensor<1x3x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x4xf32>
          %2 = tosa.sigmoid %1 : (tensor<1x2x4xf32>) -> tensor<1x2x4xf32>
          %3 = tosa.reduce_sum %2 {axis = 2 : i32} : (tensor<1x2x4xf32>) -> tensor<1x2x1xf32>
          %4 = tosa.mul %2, %3, %shift
            : (tensor<1x2x4xf32>, tensor<1x2x1xf32>, tensor<1xi8>) -> tensor<1x2x4xf32>
          %5 = tosa.const_shape {values = dense<[2, 4]> : tensor<2xindex>} : () -> !tosa.shape<2>
          %6 = tosa.reshape %4, %5 : (tensor<1x2x4xf32>, !tosa.shape<2>) -> tensor<2x4xf32>
          return %6 : tensor<2x4xf32>
        }""",
        tool=TOOL,
    )
    assert "not NumPy" not in assert_runs_like_the_interpreter(module, *whole_numbers((1, 2, 3), (1, 4, 3)))


def test_a_row_of_the_elementwise_tables_may_use_the_results_type():
    viz.define_op("toy.widened", numpy=template_rule("{0}.astype({dtype}) * 2"))
    module = program(
        "%x: tensor<2xf16>", [('"toy.widened"(%x) : (tensor<2xf16>) -> tensor<2xf32>', "tensor<2xf32>")]
    )
    assert "x.astype(np.float32) * 2" in viz.as_numpy(module)
