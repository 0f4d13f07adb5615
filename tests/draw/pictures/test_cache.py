import re
from random import Random

import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.draw import pictures
from hlo_viz.gallery.loop_nests import loop_nest
from tests.support.loop_nests import random_nest
from tests.support.pictures import Drawn
from tests.support.tools import TOOL, log_of, needs_tool


def counts(drawn, time):
    """The misses and hits of each side."""
    found = re.findall(r"([\d,]+) miss(?:es)?, ([\d,]+) hit", drawn.text(time))
    return [tuple(int(number.replace(",", "")) for number in side) for side in found]


def test_random_nests_end_at_the_counts_of_cache_misses_and_stay_legible():
    random, drawn_nests = Random(2), 0
    while drawn_nests < 6:
        nest = random_nest(random)
        if trace := viz.trace(viz.parse(nest.text), viz.passes.tile_loops(2)):
            drawn, drawn_nests = Drawn(trace), drawn_nests + 1
            assert "16 lines of 16 bytes" in drawn.text()
            misses = [viz.cache_misses(each, size=256, line=16) for each in (trace.module, trace.result)]
            assert counts(drawn, drawn.end) == [(each, 3 * len(nest.rounds) - each) for each in misses]
            for time in 0, 2, drawn.end:
                drawn.assert_legible(time)


def test_each_access_is_counted_as_it_plays():
    drawn = Drawn(viz.CacheLab())
    assert counts(drawn, 1) == [(0, 0), (0, 0)]
    assert counts(drawn, 1 + 4) == [(3, 1), (3, 1)]
    assert counts(drawn, 1 + 16) == [(10, 6), (6, 10)]
    stills = [drawn.picture.beats[int(time) - 2]["caption"] for time in drawn.picture.stills]
    assert [re.search(r"(?:Before:|In both,) (.*?)\.", caption)[1] for caption in stills] == [
        "load %a[0,0] misses, and fetches its whole line",
        "store %b[0,1] hits, as its line is in the cache",
        "load %a[6,0] misses, and drops the line of %a[0,0]",
        "load %a[0,1] misses, as its line was dropped",
    ]
    assert drawn.picture.lit_at(drawn.end, {}) == [
        op.id for op in drawn.step.after.walk() if op.short_name == "store"
    ]
    assert re.search(
        "Before, 80 .* 48 of them .* After, 32 .* none of them", drawn.picture.beats[-1]["caption"]
    )
    filled = [rect.get("fill") for rect in drawn.tree(drawn.end).iter("rect") if rect.get("stroke") == "none"]
    assert filled.count("var(--hv-series1)") == 80 + 32


def test_the_path_bends_from_the_old_order_to_the_new_within_the_first_stage():
    def paths(time):
        return [each.get("d") for each in drawn.tree(time).iter("path") if each.get("stroke-opacity")]

    drawn = Drawn(viz.CacheLab())
    assert paths(0)[:2] == paths(0)[2:] != paths(1)[2:] == paths(0.34)[2:]


def test_slides_stop_at_the_runs_first_events(tmp_path):
    slides = viz.export(viz.CacheLab(), tmp_path / "talk.svg", slides=True)
    assert [re.findall(r"Access (\d+) of", slide.read_text())[:1] for slide in slides[-5:-1]] == [
        ["1"],
        ["4"],
        ["13"],
        ["17"],
    ]


def test_the_slots_name_the_lines_that_are_held():
    drawn = Drawn(viz.CacheLab(lines=2))
    assert re.findall(r"%\w\[[\d,]+\]", drawn.text(1 + 3))[:2] == ["%a[1,0]", "%b[0,0]"]


@pytest.mark.parametrize("kernel", ["matmul", "stencil"])
@pytest.mark.parametrize("lines", [2, 12, 16, 32])
def test_the_lab_is_legible_at_its_extremes(kernel, lines):
    drawn = Drawn(
        viz.CacheLab(kernel, size=12 if kernel == "stencil" else 5, tile=5, lines=lines, per_line=1)
    )
    drawn.assert_legible(drawn.end)


def test_a_large_array_shows_a_corner_and_a_long_run_is_refused():
    drawn = Drawn(loop_nest("transpose", 40), passes=[viz.passes.tile_loops(8)])
    assert "Of %a and %b, a corner of up to 16x16" in " ".join(drawn.picture.notes)
    assert [sum(side) for side in counts(drawn, drawn.end)] == [3200, 3200]
    drawn.assert_legible(drawn.end)
    with pytest.raises(viz.HloVizError, match=r"past the limit of 200,000; use smaller arrays$"):
        Drawn(loop_nest("transpose", 4000), passes=[viz.passes.tile_loops(8)])


TWO_LOOPS = """func.func @main(%a: memref<32xf32>, %b: memref<32xf32>, %c: memref<32xf32>) {
  affine.for %i = 0 to 32 {
    %x = affine.load %a[%i] : memref<32xf32>
    affine.store %x, %b[%i] : memref<32xf32> }
  affine.for %i = 0 to 32 {
    %x = affine.load %b[%i] : memref<32xf32>
    affine.store %x, %c[%i] : memref<32xf32> }
  return }"""


@needs_tool
@pytest.mark.parametrize(
    ("text", "first"),
    [(TWO_LOOPS, "affine-loop-fusion"), (str(loop_nest("transpose", 8)), "affine-loop-tile{tile-size=4}")],
    ids=["fusion", "tiling"],
)
def test_only_a_step_that_changes_the_order_has_it_from_a_tool_or_a_log(text, first, tmp_path):
    pipeline = f"func.func({first}),lower-affine"
    flags = "--mlir-print-ir-before-all --mlir-print-ir-after-all"
    (tmp_path / "log").write_text(log_of(text, pipeline, flags))
    for trace in (
        viz.trace(viz.parse(text), viz.passes.mlir(pipeline, tool=TOOL)),
        viz.load_trace(tmp_path / "log"),
    ):
        assert [pictures.has_picture(step) for step in trace] == [True, False]
        drawn = Drawn(trace)
        assert "A model of a cache" in drawn.text()
        drawn.assert_legible(drawn.end)


@needs_tool
def test_a_long_run_is_told_apart_by_its_start():
    pipeline = "func.func(affine-loop-tile{tile-size=4},affine-loop-unroll{unroll-factor=2}),lower-affine"
    trace = viz.trace(loop_nest("matmul", 64), viz.passes.mlir(pipeline + ",convert-scf-to-cf", tool=TOOL))
    assert [pictures.has_picture(step) for step in trace] == [True, False, False, False]


@needs_tool
def test_a_nest_of_any_size_runs_on_the_users_arrays():
    module = viz.parse("""func.func @main(%a: memref<?x6xf32>, %n: index) {
      affine.for %i = 0 to %n { affine.for %j = 0 to 6 { %x = affine.load %a[%i, %j] : memref<?x6xf32> } }
      return }""")
    trace = viz.trace(module, viz.passes.mlir("affine-loop-tile{tile-size=2}", tool=TOOL))
    drawn = Drawn(trace, np.zeros((5, 6), "f"), 5)
    assert [sum(side) for side in counts(drawn, drawn.end)] == [30, 30]
