"""The stepper leads to the change that matters, and shows one run and whole graphs on the way."""

from itertools import groupby

import pytest
from playwright.sync_api import expect

from tests.support.widget_box import SETUP, shown

PROGRAMS = """import numpy as np
def pair(old, new): return viz.compare(*(viz.from_jax(f, jnp.ones((3, 2)), jnp.ones(2)) for f in (old, new)))
def old(x, y): return abs(x.T.reshape(6).reshape(2, 3).T), jnp.exp(jnp.sin(y))
def new(x, y): return abs(x), jnp.exp(jnp.cos(y))
def twice(x): return [jnp.sin(x) + jnp.sin(x), jnp.cos(x) * jnp.cos(x), jnp.exp(x) - 0]
def norm(x):
    centred = x - x.mean(-1, keepdims=True)
    return jnp.tanh(centred * jax.lax.rsqrt((centred * centred).mean(-1, keepdims=True) + 1e-5))"""
TWO_STEPS = "viz.show(viz.trace(viz.from_jax(twice, jnp.ones(4)), viz.passes.mlir('cse,canonicalize')))"
WATCH_CHANGES = """stepper => {
    window.seen = [];
    new MutationObserver(() => seen.push([+stepper.dataset.step, +stepper.dataset.change]))
        .observe(stepper, {attributeFilter: ["data-progress"]});
}"""


@pytest.fixture(scope="module")
def opened(lab):
    notebook = lab.open([PROGRAMS, SETUP], viewport=(1366, 768))
    notebook.page.emulate_media(reduced_motion="reduce")
    yield notebook
    errors = notebook.errors
    notebook.close()
    assert errors == []


def test_the_verdict_moves_a_step_to_its_guilty_change(opened):
    stepper = shown(opened, "viz.show(pair(old, new))")
    expect(stepper(".hv-formula")).to_contain_text("cos")
    stepper.press("PageUp")
    stepper.settle(change=0)
    stepper.wait_until_shared()
    assert opened.evaluate("widget._shown['change']") == 0


def test_page_up_leads_to_the_last_change_and_a_hit_to_its_own(opened):
    stepper = shown(opened, TWO_STEPS)
    stepper.press("End")
    stepper.settle(step=1)
    stepper.press("PageUp")
    stepper.settle(step=0, change=1)
    stepper.root.get_by_label("Find an op").fill("sine")
    stepper(".hv-found button", has_text="stablehlo.sine").last.click()
    stepper.settle(step=0, change=0)
    expect(stepper(".hv-canvas .erased.hv-selected")).to_contain_text("sin")


def test_code_marks_the_change_and_selects_by_token(opened):
    stepper = shown(opened, "example('case')")
    stepper.press("5")
    expect(stepper(".hv-code-panes .added[data-marked]", has_text="if ").first).to_be_visible()
    stepper(".hv-code-panes [data-op]", has_text="cos").first.click()
    expect(stepper(".hv-inspector")).to_contain_text("stablehlo.cosine")
    stepper.press("1")
    expect(stepper(".hv-canvas .hv-selected").first).to_be_visible()


def test_picture_and_values_share_a_run_and_values_pin_no_input(opened):
    stepper = shown(opened, "viz.show(viz.trace(viz.from_jax(f, 0, jnp.ones(4))), mode='picture')")
    menu = stepper.root.get_by_label("Input", exact=True)
    stepper.press("v")
    expect(stepper(".hv-canvas .chip").first).to_be_attached()
    stepper.press("End")
    stepper.settle(step=2)
    expect(menu.locator(":checked")).to_contain_text("made up")
    expect(stepper(".hv-absent")).to_have_count(0)
    expect(stepper(".hv-canvas .holder.created.idle")).to_have_count(0)
    stepper.press("v")
    menu.select_option("0")
    expect(stepper(".hv-absent")).to_contain_text("does not reach")
    expect(menu).to_be_visible()
    stepper.button("Try the other inputs").click()
    expect(stepper(".hv-picture")).to_be_visible()


def test_graphs_fit_beside_the_search_list(opened):
    stepper = shown(opened, "example('sort')")
    stepper.root.get_by_label("Find an op").fill("compare")
    expect(stepper(".hv-found")).to_be_visible()
    stepper.wait_until_shared()
    expect(stepper(".hv-found")).to_be_visible()
    assert [word["text"] for word in stepper.words() if word["isOfGraph"] and not word["isInSight"]] == []


def test_a_function_that_jit_changes_before_any_step_does_not_look_green(opened):
    stepper = shown(opened, "viz.show(viz.trace_xla(lambda x: x - 1e8, np.float64([1e8 + 1])))")
    expect(stepper(".hv-end-badges [data-status=different]")).to_contain_text("no jit")
    expect(stepper(".hv-end-finding")).to_contain_text("different")
    expect(stepper(".hv-end-rows button")).to_have_count(2)


def test_the_cure_of_a_wrong_step_is_in_sight(opened):
    stepper = shown(opened, "viz.show(viz.trace_xla(lambda y: (y + 1e8) - 1e8, np.float32([1, 2])))")
    expect(stepper(".hv-advice")).to_contain_text("xla_disable_hlo_passes")
    advice, notes = (stepper(name).bounding_box() for name in (".hv-advice", ".hv-notes"))
    assert advice["y"] + advice["height"] <= notes["y"] + notes["height"]


def test_a_closed_fusion_shows_its_card_and_then_its_ops(opened):
    stepper = shown(opened, "viz.show(viz.trace_xla(norm, jnp.ones((8, 16))).result)")
    stepper(".hv-canvas [data-folded]", has_text="tanh").click()
    expect(stepper(".hv-inspector .hv-code-lines")).to_contain_text("tanh(")
    stepper(".hv-part button", has_text="tanh").click()
    expect(stepper(".hv-canvas .op.hv-selected")).to_contain_text("tanh")


def test_playing_goes_through_every_change_both_ways(opened):
    stepper = shown(opened, TWO_STEPS)
    every = opened.evaluate("[[s.index, n] for s in widget.trace for n in range(len(s.changes) or 1)]")
    assert [0, 1] in every and every[-1][0] == 1
    stepper.root.get_by_label("Speed").select_option("16")
    for key, (step, change), progress, expected in (
        ("Space", every[-1], 1, every),
        ("r", every[0], 0, every[::-1]),
    ):
        stepper(".hv-stepper").evaluate(WATCH_CHANGES)
        stepper.press(key)
        stepper.settle(step=step, change=change, progress=progress)
        expect(stepper(".hv-transport [aria-pressed=true]")).to_have_count(0)
        assert [list(place) for place, _ in groupby(opened.page.evaluate("seen"))] == expected


def test_the_first_key_brings_the_whole_stepper_into_the_window(opened):
    stepper = shown(opened, "example('case')")
    opened.page.locator(".jp-Cell").first.evaluate("cell => cell.scrollIntoView()")
    expect(stepper(".hv-transport")).not_to_be_in_viewport()
    stepper.root.evaluate("root => root.focus({preventScroll: true})")
    opened.page.keyboard.press("ArrowRight")
    expect(stepper.root).to_be_in_viewport(ratio=0.99)
