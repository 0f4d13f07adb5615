"""arith, math, scf, cf, tensor, memref and vector: each case is a body, its arguments and its result."""

import numpy as np
import pytest

import hlo_viz as viz
from tests.support.one_op import run_text
from tests.support.xla import assert_agree, type_of

i8, i32, i64, f32 = np.int8, np.int32, np.int64, np.float32
NAN = f32("nan")
GRID = np.arange(12, dtype=f32).reshape(3, 4)


def assert_gives(body, arrays, wanted, kind=""):
    """The body reads %a, %b and %c, whose types are A, B and C, and defines %r of type R."""
    types = [type_of(x, kind if x.ndim else "") for x in (*arrays, wanted)]
    arguments = ", ".join(f"%{name}: {type}" for name, type in zip("abc", types[:-1], strict=False))
    program = f"func.func @main({arguments}) -> R {{ {body}\n return %r : R }}".replace("R", types[-1])
    for letter, type in zip("ABC", types[:-1], strict=False):
        program = program.replace(letter, type)
    assert_agree(run_text(program, *arrays), [wanted])


@pytest.mark.parametrize(
    ("body", "arrays", "wanted"),
    [
        ("%r = arith.addi %a, %b : A", [i8(127), i8(1)], i8(-128)),
        ("%r = arith.addi %a, %b : A", [np.True_, np.True_], np.False_),
        ("%r = arith.divsi %a, %b : A", [i8(-7), i8(2)], i8(-3)),
        ("%r = arith.divui %a, %b : A", [i8(-8), i8(2)], i8(124)),
        ("%r = arith.floordivsi %a, %b : A", [i8(-7), i8(2)], i8(-4)),
        ("%r = arith.ceildivsi %a, %b : A", [i8(7), i8(2)], i8(4)),
        ("%r = arith.remsi %a, %b : A", [i8(-7), i8(2)], i8(-1)),
        ("%r = arith.maxui %a, %b : A", [i8(-1), i8(1)], i8(-1)),
        ("%r = arith.shrsi %a, %b : A", [i8(-8), i8(1)], i8(-4)),
        ("%r = arith.shrui %a, %b : A", [i8(-8), i8(1)], i8(124)),
        ("%r = arith.cmpi slt, %a, %b : A", [i8(-1), i8(1)], np.True_),
        ("%r = arith.cmpi ult, %a, %b : A", [i8(-1), i8(1)], np.False_),
        ("%r = arith.cmpi slt, %a, %b : A", [np.True_, np.False_], np.True_),
        ("%r = arith.cmpf one, %a, %b : A", [NAN, f32(1)], np.False_),
        ("%r = arith.cmpf ueq, %a, %b : A", [NAN, f32(1)], np.True_),
        ("%r = arith.cmpf ule, %a, %b : A", [f32(2), f32(1)], np.False_),
        ("%r = arith.cmpf uno, %a, %b : A", [f32(1), NAN], np.True_),
        ("%r = arith.maximumf %a, %b : A", [NAN, f32(1)], NAN),
        ("%r = arith.maxnumf %a, %b : A", [NAN, f32(1)], f32(1)),
        ("%r = arith.extsi %a : A to R", [np.True_], i32(-1)),
        ("%r = arith.extui %a : A to R", [i8(-1)], i32(255)),
        ("%r = arith.trunci %a : A to R", [i32(2)], np.False_),
        ("%r = arith.uitofp %a : A to R", [i8(-1)], f32(255)),
        ("%r = arith.fptosi %a : A to R", [f32(-2.9)], i32(-2)),
        ("%r = arith.fptoui %a : A to R", [f32(200)], i8(-56)),
        ("%r = arith.bitcast %a : A to R", [f32(1)], i32(0x3F800000)),
        ("%low, %r = arith.mului_extended %a, %b : A", [i64(-1), i64(4)], i64(3)),
        ("%low, %r = arith.mulsi_extended %a, %b : A", [i64(-1), i64(4)], i64(-1)),
        ("%sum, %r = arith.addui_extended %a, %b : A, R", [i8(-1), i8(1)], np.True_),
        ("%r = math.round %a : A", [f32(-2.5)], f32(-3)),
        ("%r = math.roundeven %a : A", [f32(-2.5)], f32(-2)),
        ("%r = math.ctlz %a : A", [i32(1)], i32(31)),
        ("%r = math.cttz %a : A", [i32(0)], i32(32)),
        ("%r = math.ipowi %a, %b : A", [i32(-1), i32(-3)], i32(-1)),
        ("%r = math.fpowi %a, %b : A, B", [f32(2), i32(-2)], f32(0.25)),
        ("%r = math.erf %a : A", [np.float16(9)], np.float16(1)),
        ("%r = math.fma %a, %a, %b : A", [f32(4097), f32(-(4097**2 - 1))], f32(1)),
        ("%z = complex.create %a, %b : complex<A>\n %r = complex.abs %z : complex<A>",
         [f32(3), f32(4)], f32(5)),
    ],
)  # fmt: skip
def test_scalars(body, arrays, wanted):
    assert_gives(body, arrays, wanted)


COUNT_DOWN = """%one = arith.constant 1 : i32
  %n, %r = scf.while (%i = %a, %total = %b) : (i32, i32) -> (i32, i32) {
    %more = arith.cmpi sge, %i, %one : i32
    scf.condition(%more) %i, %total : i32, i32
  } do { ^bb0(%j: i32, %sum: i32):
    %k = arith.subi %j, %one : i32
    %new = arith.addi %sum, %j : i32
    scf.yield %k, %new : i32, i32 }"""
FOR = """%r = scf.for %i = %a to %b step %c iter_args(%sum = %a) -> i32 : i32 {
    %new = arith.addi %sum, %i : i32
    scf.yield %new : i32 }"""
SWITCH = """%i = arith.index_cast %a : i32 to index
  %r = scf.index_switch %i -> i32 case 5 { scf.yield %b : i32 } default { scf.yield %c : i32 }"""
BRANCHES = """cf.br ^loop(%a : i32)
  ^loop(%x: i32):
    %twice = arith.addi %x, %x : i32
    %small = arith.cmpi slt, %twice, %b : i32
    cf.cond_br %small, ^loop(%twice : i32), ^end(%twice : i32)
  ^end(%r: i32):"""


@pytest.mark.parametrize(
    ("body", "numbers", "wanted"),
    [
        (COUNT_DOWN, [4, 100], 110),
        (COUNT_DOWN, [0, 100], 100),
        (FOR, [1, 8, 3], 13),
        (FOR, [5, 5, 1], 5),
        (SWITCH, [5, 1, 2], 1),
        (SWITCH, [0, 1, 2], 2),
        (BRANCHES, [3, 20], 24),
    ],
    ids=["while", "while never", "for", "for never", "switch", "switch default", "branches"],
)
def test_control_flow(body, numbers, wanted):
    assert_gives(body, list(map(i32, numbers)), i32(wanted))


INDEX = "%i = arith.index_cast %b : i32 to index\n"
PAD = "%r = tensor.pad %a low[1, 0] high[0, 2] { ^bb0(%i: index, %j: index): tensor.yield %b : B } : A to R"
GENERATE = """%r = tensor.generate { ^bb0(%i: index):
  %x = tensor.extract %a[%i, %i] : A
  tensor.yield %x : f32 } : R"""


def changed(array, where, to):
    array = array.copy()
    array[where] = to
    return array


@pytest.mark.parametrize(
    ("body", "arrays", "wanted"),
    [
        (INDEX + "%r = tensor.extract %a[%i, %i] : A", [GRID, i32(2)], f32(10)),
        (INDEX + "%r = tensor.insert %c into %a[%i, %i] : A", [GRID, i32(1), NAN],
         changed(GRID, (1, 1), NAN)),
        (INDEX + "%r = tensor.extract_slice %a[%i, 1][1, 2][1, 2] : A to R", [GRID, i32(2)], GRID[2, 1::2]),
        ("%r = tensor.insert_slice %b into %a[0, 1][3, 1][1, 1] : B into A", [GRID, -GRID[:, 0]],
         changed(GRID, np.s_[:, 1], -GRID[:, 0])),
        ("%r = tensor.collapse_shape %a [[0, 1]] : A into R", [GRID], GRID.ravel()),
        ("%r = tensor.concat dim(1) %a, %a : (A, A) -> R", [GRID], np.hstack([GRID, GRID])),
        ("%r = tensor.from_elements %b, %a : R", [f32(1), f32(2)], f32([2, 1])),
        (PAD, [GRID, f32(7)], np.pad(GRID, [(1, 0), (0, 2)], constant_values=7)),
        (GENERATE, [GRID], f32([0, 5, 10])),
    ],
)  # fmt: skip
def test_tensors(body, arrays, wanted):
    assert_gives(body, arrays, wanted, "tensor")


CONTRACT = """%r = vector.contract {iterator_types = ["parallel", "parallel", "reduction"], indexing_maps = [
  affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>]}
  %a, %a, %b : A, A into R"""


@pytest.mark.parametrize(
    ("body", "arrays", "wanted"),
    [
        ('%r = "vector.extract_strided_slice"(%a) <{offsets = [1], sizes = [2], strides = [1]}> : (A) -> R',
         [GRID], GRID[1:]),
        ('%r = "vector.insert_strided_slice"(%b, %a) <{offsets = [2, 1], strides = [1]}> : (B, A) -> R',
         [GRID, f32([-1, -2])], changed(GRID, np.s_[2, 1:3], [-1, -2])),
        ("%r = vector.extract %a[1] : R from A", [GRID], GRID[1]),
        ("%r = vector.insert %b, %a[2, 3] : B into A", [GRID, NAN], changed(GRID, (2, 3), NAN)),
        ("%r = vector.transpose %a, [1, 0] : A to R", [GRID], GRID.T),
        ("%r = vector.broadcast %a : A to R", [GRID[0]], np.stack([GRID[0]] * 2)),
        ("%r = vector.shuffle %a, %b [5, 0] : A, B", [GRID[0], GRID[2]], f32([9, 0])),
        ("%r = vector.reduction <maxui>, %a : A into R", [i8([1, -1, 5])], i8(-1)),
        ("%r = vector.multi_reduction <add>, %a, %b [0] : A to R", [GRID, GRID[1]], GRID.sum(0) + GRID[1]),
        ("%r = vector.outerproduct %a, %b : A, B", [GRID[0], GRID[:, 0]], np.outer(GRID[0], GRID[:, 0])),
        ("%r = vector.constant_mask [2] : R", [], np.array([True, True, False])),
        (CONTRACT, [GRID, GRID[:, :3]], GRID @ GRID.T + GRID[:, :3]),
    ],
)  # fmt: skip
def test_vectors(body, arrays, wanted):
    assert_gives(body, arrays, wanted, "vector")


def test_views_write_to_the_callers_array():
    program = """func.func @main(%m: memref<3x4xf32>) -> vector<3xf32> {
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %mark = arith.constant -1.0 : f32
      %column = memref.subview %m[0, 2][3, 1][1, 1]
          : memref<3x4xf32> to memref<3xf32, strided<[4], offset: 2>>
      memref.store %mark, %column[%c1] : memref<3xf32, strided<[4], offset: 2>>
      %padding = arith.constant 99.0 : f32
      %r = vector.transfer_read %m[%c1, %c2], %padding : memref<3x4xf32>, vector<3xf32>
      return %r : vector<3xf32> }"""
    buffer = GRID.copy()
    assert_agree([*run_text(program, buffer), buffer], [f32([-1, 7, 99]), changed(GRID, (1, 2), -1)])


def test_a_global_starts_afresh_in_each_run():
    module = viz.parse("""memref.global @count : memref<i32> = dense<5>
      func.func @main() -> i32 {
        %g = memref.get_global @count : memref<i32>
        %old = memref.load %g[] : memref<i32>
        %new = arith.addi %old, %old : i32
        memref.store %new, %g[] : memref<i32>
        %again = memref.get_global @count : memref<i32>
        %r = memref.load %again[] : memref<i32>
        return %r : i32 }""")
    assert viz.run(module) == viz.run(module) == (10,)


@pytest.mark.parametrize("index", [-1, 3])
def test_an_index_outside_the_array_is_an_error(index):
    with pytest.raises(
        viz.HloVizError, match=rf"tensor.extract at .*\[{index}, {index}\] is outside .*\[3, 4\]"
    ):
        assert_gives(INDEX + "%r = tensor.extract %a[%i, %i] : A", [GRID, i32(index)], NAN, "tensor")


def test_a_loop_must_step_forward():
    with pytest.raises(viz.HloVizError, match="step must be positive, but is 0"):
        assert_gives(FOR, [i32(0), i32(5), i32(0)], i32(0))


def test_a_handler_runs_on_all_the_lanes_of_a_linalg_body():
    program = """#each = affine_map<(d0) -> (d0)>
    func.func @main(%a: tensor<3xi8>) -> tensor<3xi8> {
      %r = "linalg.generic"(%a, %a) <{indexing_maps = [#each, #each],
          iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
      ^bb0(%x: i8, %out: i8):
        %low, %high = arith.mului_extended %x, %x : i8
        "linalg.yield"(%high) : (i8) -> ()
      }) : (tensor<3xi8>, tensor<3xi8>) -> tensor<3xi8>
      return %r : tensor<3xi8> }"""
    assert_agree(run_text(program, [3, 16, 100]), [i8([0, 1, 100 * 100 >> 8])])
