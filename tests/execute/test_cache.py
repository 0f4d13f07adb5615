"""`viz.cache_misses`, judged by the definition: a line misses if too many others came since its last use."""

from random import Random

import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.execute import accesses
from hlo_viz.gallery.loop_nests import loop_nest
from tests.support.loop_nests import random_nest
from tests.support.tools import BUFFERIZE, MATMUL, TOOL, needs_tool


def by_definition(addresses, lines, line):
    used, misses = [], 0
    for name, byte in addresses:
        key = name, byte // line
        misses += key not in used or len(set(used[: used.index(key)])) >= lines
        used.insert(0, key)
    return misses


def test_random_nests():
    random = Random(0)
    for _ in range(60):
        nest, lines, line = random_nest(random), random.randrange(1, 9), random.choice([4, 8, 12, 64])
        wanted = by_definition(nest.addresses(nest.rounds), lines, line)
        assert viz.cache_misses(viz.parse(nest.text), size=lines * line, line=line) == wanted


@needs_tool
def test_lowering_the_loops_changes_no_miss():
    lowered = viz.trace(loop_nest("matmul", 5), viz.passes.mlir("lower-affine,convert-scf-to-cf", tool=TOOL))
    counts = {viz.cache_misses(m, size=96, line=16) for m in (lowered.module, *(s.after for s in lowered))}
    assert len(counts) == 1


def column(type, before="", buffer="%a"):
    return viz.parse(f"""func.func @main(%a: {"memref<8x8xf32>" if before else type}) {{
      {before}
      affine.for %i = 0 to 4 {{ %x = affine.load {buffer}[%i, 0] : {type} }}
      return }}""")


def test_an_address_follows_the_types_strides_and_not_the_arrays():
    by_columns = "memref<8x8xf32, strided<[1, 8]>>"
    x = np.zeros((8, 8), "f")
    assert viz.cache_misses(column("memref<8x8xf32>"), x.T, line=16) == 4
    assert viz.cache_misses(column(by_columns), x, line=16) == 1
    assert viz.cache_misses(column(by_columns, f"%b = memref.alloc() : {by_columns}", "%b"), line=16) == 1
    assert viz.cache_misses(column("memref<8x8xf32, strided<[1, 8], offset: 2>>"), line=16) == 2


def test_a_view_shares_its_buffers_lines_and_a_copy_and_a_vector_touch_each_element():
    module = viz.parse("""func.func @main(%a: memref<16xf32>, %b: memref<8xf32>) {
      %zero = arith.constant 0 : index
      %v = vector.load %a[%zero] : memref<16xf32>, vector<8xf32>
      %part = memref.subview %a[4] [8] [1] : memref<16xf32> to memref<8xf32, strided<[1], offset: 4>>
      memref.copy %part, %b : memref<8xf32, strided<[1], offset: 4>> to memref<8xf32>
      return }""")
    assert viz.cache_misses(module, line=16) == 3 + 2


def test_the_users_arrays_decide_the_addresses_and_stay_as_they_are():
    module = viz.parse("""func.func @main(%at: memref<2xindex>, %a: memref<?xf32>, %v: f32) {
      affine.for %i = 0 to 2 {
        %j = affine.load %at[%i] : memref<2xindex>
        memref.store %v, %a[%j] : memref<?xf32> }
      return }""")
    a = np.zeros(64, "f")
    assert [viz.cache_misses(module, np.array([0, far]), a, 1.0) for far in (1, 63)] == [2, 3] and not a.any()
    with pytest.raises(viz.HloVizError, match=r"%a is a memref<\?xf32>.*pass the arrays"):
        viz.cache_misses(module)


@pytest.mark.parametrize("tile", [None, 32, 33])
def test_a_long_run_is_refused_before_it_starts(tile, monkeypatch):
    monkeypatch.delattr(accesses, "ObservedInterpreter")
    module = loop_nest("transpose", 1000)
    module = viz.trace(module, viz.passes.tile_loops(tile)).result if tile else module
    with pytest.raises(viz.HloVizError, match=r"at least 2,000,000 .* limit of 200,000.*max_accesses="):
        viz.cache_misses(module)


def test_a_run_of_unknown_length_stops_at_the_limit():
    module = viz.parse("""func.func @main(%a: memref<1xf32>, %n: index) {
      affine.for %i = 0 to %n { %x = affine.load %a[0] : memref<1xf32> }
      return }""")
    assert viz.cache_misses(module, np.zeros(1, "f"), 50, max_accesses=50) == 1
    with pytest.raises(viz.HloVizError, match="limit of 50"):
        viz.cache_misses(module, np.zeros(1, "f"), 51, max_accesses=50)


@pytest.mark.parametrize(
    ("options", "said"),
    [({"size": 100}, "no multiple"), ({"line": 0}, "1 or more"), ({"size": 64.0}, "whole number")],
)
def test_a_cache_that_cannot_be(options, said):
    with pytest.raises(viz.HloVizError, match=said):
        viz.cache_misses(loop_nest("transpose", 2), **options)


def test_tensors_have_no_addresses():
    with pytest.raises(viz.HloVizError, match="Bufferize it"):
        viz.cache_misses(viz.example("einsum"))


@needs_tool
def test_an_op_on_whole_buffers_has_no_order():
    bufferized = viz.trace(viz.parse(MATMUL, tool=TOOL), viz.passes.mlir(BUFFERIZE, tool=TOOL)).result
    with pytest.raises(viz.HloVizError, match=r"linalg\.matmul.*Lower it to loops"):
        viz.cache_misses(bufferized)
