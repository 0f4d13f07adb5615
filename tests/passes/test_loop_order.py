"""Tiling and interchange, judged by a plain Python run of the reordered rounds, and by mlir-opt."""

import re
from random import Random

import pytest

import hlo_viz as viz
from hlo_viz.execute.accesses import accesses_of
from hlo_viz.gallery.loop_nests import KERNELS, loop_nest
from hlo_viz.mlir.printing import verify
from tests.support.loop_nests import NAMES, in_tiles, inputs, random_nest
from tests.support.tools import TOOL, needs_tool


def addresses(module):
    accesses = accesses_of(module)
    return [(accesses.buffers[each.buffer].value.name, each.byte) for each in accesses.order]


def assert_reorders_or_declines(nest, rules, rounds):
    """Returns whether it reordered."""
    trace = viz.trace(viz.parse(nest.text), rules)
    if not trace:
        assert "could swap two rounds" in trace.declined[0].reason
        return False
    arrays = inputs()
    viz.run(trace.result, *arrays)
    assert [array.tolist() for array in arrays] == nest.run(nest.rounds), nest.text
    assert len(trace) == 1 and not trace.declined and verify(trace.result) == [None]
    assert addresses(trace.result) == nest.addresses(rounds)
    assert ("the order is as it was" in trace[0].explanation) == (rounds == nest.rounds)
    return True


def test_tiles_are_made_only_where_they_keep_the_result():
    random, outcomes = Random(0), []
    for _ in range(150):
        nest = random_nest(random)
        sizes = [random.randrange(1, 5) for _ in nest.ranges]
        outcomes.append(
            assert_reorders_or_declines(nest, viz.passes.tile_loops(sizes), in_tiles(nest, sizes))
        )
    assert 30 < sum(outcomes) < 120


def test_loops_change_places_only_where_that_keeps_the_result():
    random, outcomes = Random(1), []
    for _ in range(150):
        nest = random_nest(random)
        places = random.choice({2: [(1, 0)], 3: [(0, 2, 1), (1, 2, 0), (2, 1, 0)]}[len(nest.ranges)])
        rounds = sorted(nest.rounds, key=lambda point: [point[place] for place in places])
        rules = viz.passes.interchange_loops(*(NAMES[place] for place in places))
        outcomes.append(assert_reorders_or_declines(nest, rules, rounds))
    assert 30 < sum(outcomes) < 130


@needs_tool
@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("tile", [2, 4])
def test_tiles_make_the_accesses_that_mlir_opts_do(kernel, tile):
    module = loop_nest(kernel, 6)
    theirs = viz.trace(module, viz.passes.mlir(f"affine-loop-tile{{tile-size={tile}}}", tool=TOOL)).result
    assert addresses(viz.trace(module, viz.passes.tile_loops(tile)).result) == addresses(theirs)


def nest_of(body, outer="0 to 4", inner="0 to 4", before=""):
    return viz.parse(f"""func.func @main(%a: memref<8x8xf32>, %b: memref<8x8xf32>, %n: index, %v: f32) {{
      {before}
      affine.for %i = {outer} {{ affine.for %j = {inner} {{ {body} }} }}
      return }}""")


SKEWED = """%x = affine.load %a[%i, %j + 1] : memref<8x8xf32>
    affine.store %x, %a[%i + 1, %j] : memref<8x8xf32>"""
VIEW = "%c = memref.cast %a : memref<8x8xf32> to memref<?x8xf32>"


@pytest.mark.parametrize(
    ("module", "reason"),
    [
        (
            nest_of(SKEWED),
            r"one stores %a\[%i \+ 1, %j\], and a later one, "
            r"with a larger %i and a smaller %j, may load %a\[%i, %j \+ 1\]",
        ),
        (nest_of(SKEWED, inner="0 to %n"), "bounds of the loop over %j are not constants"),
        (nest_of("memref.store %v, %a[%i, %j] : memref<8x8xf32>"), "holds memref.store"),
        (
            nest_of(
                "%x = affine.load %c[%i, %j] : memref<?x8xf32> affine.store %x, %a[%j, %i] : memref<8x8xf32>",
                before=VIEW,
            ),
            "%c comes from memref.cast",
        ),
    ],
)
def test_a_nest_that_is_left_alone_has_a_reason(module, reason):
    for rules in viz.passes.tile_loops(2), viz.passes.interchange_loops("j", "i"):
        trace = viz.trace(module, rules)
        assert not trace and [bool(re.search(reason, each.reason)) for each in trace.declined] == [True]


def test_options_that_do_not_fit_the_nest():
    module = loop_nest("matmul", 4)
    assert (
        "has 2 sizes, but the nest has 3"
        in viz.trace(module, viz.passes.tile_loops((2, 2))).declined[0].reason
    )
    assert "has no %z" in viz.trace(module, viz.passes.interchange_loops("z", "i")).declined[0].reason
    for order in ("j",), ("i", "i"), (1, 0):
        with pytest.raises(viz.HloVizError, match="name two or more counters"):
            viz.passes.interchange_loops(*order)


def test_a_huge_nest_is_judged_without_being_run():
    trace = viz.trace(
        loop_nest("matmul", 10**6), viz.passes.interchange_loops("kj"), viz.passes.tile_loops(32)
    )
    assert [step.pattern for step in trace] == ["interchange_loops", "tile_loops"]
