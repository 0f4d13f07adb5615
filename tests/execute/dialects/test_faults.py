"""A program's own fault is told apart from what we can't run. Also what MLIR can't compile to judge."""

import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.execute.interpreter import RunError
from tests.support.tools import TOOL, needs_tool

pytestmark = needs_tool
START = """
%m = memref.alloc() : memref<4xf32>
%t = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
%d = tensor.cast %t : tensor<4xf32> to tensor<?xf32>
%v = arith.constant dense<1.0> : vector<4xf32>
%on = arith.constant dense<true> : vector<4xi1>
%f = arith.constant 0.0 : f32
%zero = arith.constant 0 : index
%two = arith.addi %zero, %n : index
%minus = arith.subi %zero, %n : index
"""
FAULTS = {
    "%r = vector.maskedload %m[%two], %on, %v"
    " : memref<4xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>":
        r"index \[4\] is outside",
    "vector.transfer_write %v, %m[%two] {in_bounds = [true]} : vector<4xf32>, memref<4xf32>":
        r"index \[4\] is outside",
    "%r = vector.transfer_read %m[%minus], %f : memref<4xf32>, vector<4xf32>": r"index \[-2\] is outside",
    "%r = memref.alloc(%minus) : memref<?xf32>": r"would have the shape \[-2\]",
    "%r = memref.reinterpret_cast %m to offset: [%two], sizes: [4], strides: [1]"
    " : memref<4xf32> to memref<4xf32, strided<[1], offset: ?>>": "leaves its 16 bytes",
    "%r = tensor.expand_shape %d [[0, 1]] output_shape [%two, 3] : tensor<?xf32> into tensor<?x3xf32>":
        "can't take the shape",
    "%r = tensor.insert_slice %d into %t[0] [%two] [1] : tensor<?xf32> into tensor<4xf32>": "differ in shape",
    "%r = affine.apply affine_map<(d0)[s0] -> (d0 mod s0)>(%two)[%zero]": "divides by zero",
}  # fmt: skip
UNSUPPORTED = [
    "%r = vector.transfer_read %m[%zero], %f : memref<4xf32>, vector<[4]xf32>",
    "%r = vector.create_mask %two : vector<[4]xi1>",
    "%r = memref.alloc() : memref<4xf80>",
    "%r = memref.get_global @outside : memref<4xf32>",
    "%r = ub.poison : vector<[4]xf32>",
]


def run(lines, result=""):
    returned = f"return %r : {result}" if result else "return"
    function = f"func.func @main(%n: index) -> ({result}) {{{START}{lines}\n{returned}\n}}"
    return viz.run(viz.parse(f"memref.global @outside : memref<4xf32>\n{function}", tool=TOOL), 2)


@pytest.mark.parametrize("line", FAULTS)
def test_a_fault_of_the_program(line):
    with pytest.raises(RunError, match=FAULTS[line]) as raised:
        run(line)
    assert not raised.value.cannot_run


@pytest.mark.parametrize("line", UNSUPPORTED)
def test_what_we_lack_is_no_fault_of_the_program(line):
    with pytest.raises(RunError) as raised:
        run(line)
    assert raised.value.cannot_run


@pytest.mark.parametrize(
    ("kind", "element", "expected"),
    [("maxs", "si32", -3), ("mins", "si32", -5), ("maxu", "ui32", 2**32 - 3), ("minu", "ui32", 2**32 - 5)],
)
def test_parallel_extremes_of_integers(kind, element, expected):
    lines = f"""%all = arith.constant dense<[-3, -5]> : tensor<2xi32>
      %typed = tensor.bitcast %all : tensor<2xi32> to tensor<2x{element}>
      %r = affine.parallel (%i) = (0) to (2) reduce ("{kind}") -> {element} {{
        %x = tensor.extract %typed[%i] : tensor<2x{element}>
        affine.yield %x : {element}
      }}"""
    assert run(lines, element) == (expected,)


def test_a_masked_maximum_of_negative_numbers():
    lines = """%x = arith.constant dense<[-3.0, -2.0, -1.0, 9.0]> : vector<4xf32>
      %mask = vector.create_mask %two : vector<4xi1>
      %r = vector.mask %mask { vector.reduction <maximumf>, %x : vector<4xf32> into f32 }
        : vector<4xi1> -> f32"""
    assert run(lines, "f32") == (-2,)


def test_tensor_gather_and_scatter():
    lines = """%at = arith.constant dense<[[3], [0]]> : tensor<2x1xindex>
      %to = arith.constant dense<[[1], [2]]> : tensor<2x1xindex>
      %g = tensor.gather %t[%at] gather_dims([0]) : (tensor<4xf32>, tensor<2x1xindex>) -> tensor<2x1xf32>
      %r = tensor.scatter %g into %t[%to] scatter_dims([0]) unique
        : (tensor<2x1xf32>, tensor<4xf32>, tensor<2x1xindex>) -> tensor<4xf32>"""
    np.testing.assert_array_equal(run(lines, "tensor<4xf32>")[0], [1, 4, 1, 4])


@pytest.mark.parametrize(
    "loop",
    [
        "scf.forall (%i, %j) in (3, %four) {BODY}",
        "scf.parallel (%i, %j) = (%zero, %zero) to (%three, %four) step (%one, %one) {BODY}",
        "affine.parallel (%i, %j) = (0, 0) to (6, symbol(%four)) step (2, 1) {BODY}",
    ],
)
def test_a_parallel_loop_costs_all_its_rounds(loop):
    names = "zero", "one", "two", "three", "four"
    constants = "\n".join(f"%{name} = arith.constant {number} : index" for number, name in enumerate(names))
    loop = loop.replace("BODY", "%y = arith.addf %x, %x : f32")
    cost = viz.cost(viz.parse(f"func.func @main(%x: f32) {{{constants}\n{loop}\nreturn}}", tool=TOOL))
    assert (cost.flops, cost.unknown) == (12, ())


def test_a_stride_of_zero_repeats_an_element():
    line = "%r = tensor.extract_slice %t[%two] [3] [%zero] : tensor<4xf32> to tensor<3xf32>"
    np.testing.assert_array_equal(run(line, "tensor<3xf32>")[0], [3, 3, 3])


@pytest.mark.parametrize("name", ["intdiv", "logical_left_shift", "logical_right_shift"])
def test_what_tosa_leaves_undefined_does_not_count_against_its_lowering(name):
    type = "tensor<3xi32>"
    program = f"""func.func @main(%a: {type}, %b: tensor<1xi32>) -> {type} {{
      %r = tosa.{name} %a, %b : ({type}, tensor<1xi32>) -> {type}
      return %r : {type}
    }}"""
    lowering = viz.passes.mlir("func.func(tosa-to-linalg)", tool=TOOL)
    assert viz.check(viz.trace(viz.parse(program, tool=TOOL), lowering)).ok
