import pytest

import hlo_viz as viz
from tests.support.pictures import Drawn


def test_the_plot_has_the_misses_of_a_run_with_each_tile():
    lab = viz.CacheLab("stencil", size=7, order="jik", tile=5, lines=5, per_line=2)
    plotted, untiled = lab._server.settings["misses_by_tile"], lab.trace[0].after
    assert list(plotted) == [1, 2, 3, 4, 5, 6]
    for tile, misses in plotted.items():
        tiled = viz.trace(untiled, viz.passes.tile_loops(tile)).result
        assert viz.cache_misses(tiled, size=40, line=8) == misses
    drawn = Drawn(lab)
    assert "5 lines of 8 bytes" in drawn.text() and f"{plotted[5]} after" in drawn.text()


def test_a_control_goes_to_the_step_that_it_changes():
    lab = viz.CacheLab("matmul", size=4)
    lab.order = "ikj"
    assert lab.trace[lab.step].pattern == "interchange_loops"
    lab.tile = 2
    assert lab.trace[lab.step].pattern == "tile_loops"
    assert viz.check(lab.trace).ok


def test_a_nest_of_two_takes_an_order_of_two_and_tells_its_misses_as_written():
    lab = viz.CacheLab("stencil", order="ji")
    written = viz.cache_misses(lab.trace.module, size=128, line=16)
    assert lab.order == "jik" and f"As written, it misses {written} times" in Drawn(lab).picture.notes[0]


def test_a_value_out_of_range_keeps_the_last_picture():
    lab = viz.CacheLab()
    lab.size = 99
    assert lab._problem == "size goes from 4 to 16, but is 99" and "%a 8x8" in Drawn(lab).text()
    with pytest.raises(viz.HloVizError, match="kernel"):
        viz.CacheLab("fft")


def test_a_steps_formula_has_the_programs_own_counters():
    swapped, tiled = (step.changes[0].formula for step in viz.CacheLab("stencil", order="ji").trace)
    assert swapped.startswith("for i in") and "→ for j in" in swapped and "→ for j_tile in" in tiled
