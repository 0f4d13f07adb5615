"""Each op is held to NumPy, or to what MLIR's own lowering of it computes."""

import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.draw.graph.labels import attribute_lines
from hlo_viz.ir.affine_maps import read_map
from tests.support.tools import BUFFERIZE, TOOL, needs_tool, whole_numbers


def tensor(shape):
    return f"tensor<{''.join(f'{size}x' for size in shape)}f32>"


def named(name, op, shapes):
    """`op` holds IO, for the operands: the last shape is the output's."""
    types = [tensor(shape) for shape in shapes]
    *inputs, output = (f"%a{n}" for n in range(len(shapes)))
    operands = f"ins({', '.join(inputs)} : {', '.join(types[:-1])}) outs({output} : {types[-1]})"
    arguments = ", ".join(f"%a{n}: {type}" for n, type in enumerate(types))
    body = op.replace("IO", operands).replace("OUT", types[-1])
    return f"func.func @{name}({arguments}) -> {types[-1]} {{\n%r = {body}\nreturn %r : {types[-1]} }}\n"


def windows(x):
    return np.lib.stride_tricks.sliding_window_view(x, (2, 2), (1, 2))[:, ::2, ::2]


STRIDE = "{strides = dense<2> : tensor<2xi64>}"
ROWS = """linalg.generic {iterator_types = ["parallel", "reduction"],
  indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>]} IO {
  ^bb0(%x: f32, %total: f32):
    %j = linalg.index 1 : index
    %whole = arith.index_cast %j : index to i32
    %weight = arith.sitofp %whole : i32 to f32
    %term = arith.mulf %x, %weight : f32
    %next = arith.subf %term, %total : f32
    linalg.yield %next : f32 } -> OUT"""
LINALG = {
    "batch": ("linalg.batch_matmul IO -> OUT", [(2, 2, 3), (2, 3, 4), (2, 2, 4)], lambda a, b, c: a @ b + c),
    "dot": ("linalg.dot IO -> OUT", [(3,), (3,), ()], lambda a, b, c: a @ b + c),
    "empty": ("linalg.matvec IO -> OUT", [(2, 0), (0,), (2,)], lambda a, b, c: c),
    "conv": (
        f"linalg.conv_2d_nhwc_hwcf {STRIDE} IO -> OUT",
        [(1, 4, 5, 2), (2, 2, 2, 3), (1, 2, 2, 3)],
        lambda x, k, c: np.einsum("nhwcij,ijcf->nhwf", windows(x), k) + c,
    ),
    "pool": (
        f"linalg.pooling_nhwc_max {STRIDE} IO -> OUT",
        [(1, 4, 4, 2), (2, 2), (1, 2, 2, 2)],
        lambda x, _, c: np.maximum(windows(x).max((4, 5)), c),
    ),
    "transpose": (
        "linalg.transpose IO permutation = [1, 2, 0]",
        [(2, 3, 4), (3, 4, 2)],
        lambda x, _: x.transpose(1, 2, 0),
    ),
    "broadcast": ("linalg.broadcast IO dimensions = [1]", [(2,), (2, 3)], lambda x, c: x[:, None] + 0 * c),
    "reduce": ("linalg.reduce { arith.addf } IO dimensions = [0]", [(2, 3), (3,)], lambda x, c: x.sum(0) + c),
    "map": ("linalg.map { arith.subf } IO", [(3,)] * 3, lambda a, b, _: a - b),
    "mul": ("linalg.mul IO -> OUT", [(2, 2)] * 3, lambda a, b, _: a * b),
    "rows": (ROWS, [(2, 3), (2,)], lambda x, c: 2 * x[:, 2] - x[:, 1] - c),
    "softmax": (
        "linalg.softmax dimension(0) IO -> OUT",
        [(3, 2), (3, 2)],
        lambda x, _: np.exp(x) / np.exp(x).sum(0),
    ),
}


@pytest.fixture(scope="module")
def linalg():
    module = viz.parse("".join(named(name, *case[:2]) for name, case in LINALG.items()), tool=TOOL)
    return module, viz.trace(module, viz.passes.mlir(BUFFERIZE, tool=TOOL)).result


@needs_tool
@pytest.mark.parametrize("name", LINALG)
def test_linalg_on_tensors_and_on_buffers(linalg, name):
    _, shapes, oracle = LINALG[name]
    for module in linalg:
        arrays = [np.array(x) for x in whole_numbers(*shapes)]
        wanted = np.array(oracle(*arrays))
        np.testing.assert_allclose(viz.run(module, *arrays, entry=name)[0], wanted, 1e-6)


PACKED = """func.func @main(%x: tensor<5x6xf32>) -> (tensor<2x3x4x2xf32>, tensor<5x6xf32>) {
  %one = arith.constant 1.0 : f32
  %tiles = tensor.empty() : tensor<2x3x4x2xf32>
  %p = linalg.pack %x padding_value(%one : f32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0]
    inner_tiles = [4, 2] into %tiles : tensor<5x6xf32> -> tensor<2x3x4x2xf32>
  %plain = tensor.empty() : tensor<5x6xf32>
  %u = linalg.unpack %p outer_dims_perm = [1, 0] inner_dims_pos = [1, 0]
    inner_tiles = [4, 2] into %plain : tensor<2x3x4x2xf32> -> tensor<5x6xf32>
  return %p, %u : tensor<2x3x4x2xf32>, tensor<5x6xf32> }"""


@needs_tool
def test_pack_and_unpack():
    (x,) = whole_numbers((5, 6))
    packed, unpacked = viz.run(viz.parse(PACKED, tool=TOOL), x)
    padded = np.pad(x, [(0, 1), (0, 2)], constant_values=1)
    np.testing.assert_array_equal(packed, padded.reshape(3, 2, 2, 4).transpose(2, 0, 3, 1))
    np.testing.assert_array_equal(unpacked, x)


AFFINE = """func.func @main(%m: memref<4x6xf32>, %n: index) -> (f32, f32, index, index, index, index) {
  %zero = arith.constant 0.0 : f32
  %sum = affine.parallel (%i, %j) = (0, max(1, 0)) to (4, min(6, symbol(%n) + 4)) step (1, 2)
      reduce ("addf") -> f32 {
    %x = affine.load %m[3 - %i, (%j * 5) mod 6] : memref<4x6xf32>
    affine.yield %x : f32 }
  %last = affine.for %i = 0 to 4 iter_args(%kept = %zero) -> f32 {
    %next = affine.if affine_set<(d0)[s0] : (d0 - s0 >= 0, d0 mod 2 == 0)>(%i)[%n] -> f32 {
      %row = affine.vector_load %m[%i, 1] : memref<4x6xf32>, vector<2xf32>
      affine.vector_store %row, %m[0, %i] : memref<4x6xf32>, vector<2xf32>
      %x = affine.load %m[%i, %i ceildiv 3] : memref<4x6xf32>
      affine.yield %x : f32
    } else { affine.yield %kept : f32 }
    affine.yield %next : f32 }
  %a = affine.max affine_map<()[s0] -> (-s0 floordiv 2 + 30, s0 * 9)>()[%n]
  %d:3 = affine.delinearize_index %a into (3, 4) : index, index, index
  %l = affine.linearize_index [%d#2, %d#1, %d#0] by (4, 3, 100) : index
  return %sum, %last, %d#0, %d#1, %d#2, %l : f32, f32, index, index, index, index }"""
FORALL = """func.func @main(%x: tensor<4x6xf32>) -> tensor<4x6xf32> {
  %r = scf.forall (%i) in (2) shared_outs(%shared = %x) -> tensor<4x6xf32> {
    %at = affine.apply affine_map<(i) -> (i * 2)>(%i)
    %part = tensor.extract_slice %shared[%at, 1][2, 2][1, 2] : tensor<4x6xf32> to tensor<2x2xf32>
    %square = linalg.square ins(%part : tensor<2x2xf32>) outs(%part : tensor<2x2xf32>) -> tensor<2x2xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %square into %shared[%at, 1][2, 2][1, 2]
        : tensor<2x2xf32> into tensor<4x6xf32>
    } }
  return %r : tensor<4x6xf32> }"""


@needs_tool
@pytest.mark.parametrize(
    ("program", "pipeline"),
    [
        (AFFINE, "affine-expand-index-ops,lower-affine"),
        (FORALL, f"{BUFFERIZE},scf-forall-to-for,expand-strided-metadata,buffer-deallocation-pipeline"),
    ],
    ids=["affine", "forall"],
)
def test_mlirs_own_lowering_computes_the_same(program, pipeline):
    trace = viz.trace(viz.parse(program, tool=TOOL), viz.passes.mlir(pipeline, tool=TOOL))
    assert all(step.created for step in trace) and viz.check(trace).ok, viz.check(trace)
    assert not [line for op in trace.module.walk() for line in attribute_lines(op) if "failed" in line]


def test_affine_division_rounds_as_mlirs_does():
    divisions = read_map("affine_map<(d0)[s0] -> (d0 floordiv s0, d0 ceildiv s0, d0 mod s0, -d0 * 2 + 1)>")
    assert divisions([-7, 2]) == [-4, -3, 1, 15]


def test_poison_does_not_stop_a_run():
    module = viz.parse("""func.func @main(%x: f32) -> vector<1xf32> {
      %poison = ub.poison : vector<1xf32>
      %v = vector.insert %x, %poison[0] : f32 into vector<1xf32>
      return %v : vector<1xf32> }""")
    assert viz.run(module, 2.0)[0].tolist() == [2]


@needs_tool
def test_dynamic_sizes_must_agree():
    module = viz.parse(named("main", "linalg.add IO -> OUT", [("?",)] * 3), tool=TOOL)
    with pytest.raises(viz.HloVizError, match=r"linalg.add .* disagree on the size of d0"):
        viz.run(module, *whole_numbers(2, 3, 2))
