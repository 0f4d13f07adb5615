import jax.numpy as jnp
import pytest
from jax import lax
from playwright.sync_api import expect

import hlo_viz as viz


def test_it_takes_the_arrow_keys_on_load_and_has_the_whole_stepper(exported):
    stepper = exported(viz.trace(viz.example("case")), theme="dark")
    stepper.page.keyboard.press("ArrowRight")
    expect(stepper(".hv-counter")).to_have_text("Step 2 of 3")
    expect(stepper(".hv-verdict")).to_contain_text("same on")
    expect(stepper.root).to_have_attribute("data-theme", "dark")
    stepper(".op.created", has_text="compare").first.click()
    expect(stepper(".hv-inspector")).to_contain_text("Made in step 2")
    stepper.press("v")
    expect(stepper(".hv-canvas text.value").first).to_be_attached()
    stepper.scrub(0.5)
    expect(stepper(".hv-caption")).to_contain_text("/4")
    stepper.press("3")
    expect(stepper(".hv-lines .added").first).to_be_visible()


def test_a_range_of_steps_stops_at_its_ends(exported):
    stepper = exported(viz.trace(viz.example("unroll")), steps=range(2, 4))
    stepper.press("ArrowLeft")
    expect(stepper(".hv-counter")).to_have_text("Step 3 of 7")
    stepper.press("End", "ArrowRight")
    expect(stepper(".hv-counter")).to_have_text("Step 4 of 7")


@pytest.mark.parametrize("example", ["einsum", "map", "case", "while", "sort", "unroll", "fft"])
def test_each_picture_draws(exported, example):
    stepper = exported(viz.trace(viz.example(example)), steps=[0, -1])
    stepper.press("End", "4")
    stepper.settle(mode="picture")
    expect(stepper(".hv-picture")).not_to_be_empty()
    expect(stepper(".hv-notes > .hv-problem")).to_be_empty()


def test_users_text_stays_text(exported):
    markup = "</script><img src=x onerror=alert(1)>"
    stepper = exported(viz.parse(f'func.func @"{markup}"() {{ return }}'))
    stepper(".holder text").click()
    stepper.press("3")
    expect(stepper(".hv-lines")).to_contain_text(markup)
    expect(stepper(".hv-inspector")).to_contain_text(markup)
    expect(stepper("img")).to_have_count(0)


def test_search_leads_to_the_step_that_makes_an_op_or_says_why_not(exported):
    trace = viz.trace(viz.from_jax(lambda i, x: lax.switch(i, [jnp.sin, jnp.sort], x), 0, jnp.ones(4)))
    for steps in (None, [0]):
        stepper = exported(trace, steps=steps)
        box = stepper.root.get_by_label("Find an op")
        box.fill("%x")
        expect(stepper(".hv-found")).to_contain_text("@main")
        box.fill("scf.for")
        expect(stepper(".hv-found")).to_contain_text("made in step 2")
        box.press("Enter")
        if steps:
            expect(stepper(".hv-notes > .hv-problem")).to_have_text("Step 2 is not in this page.")
        else:
            stepper.settle(step=1)
            expect(stepper(".hv-canvas .hv-selected")).to_contain_text("for")
            stepper(".group", has_text="swap").click()
            expect(stepper(".hv-canvas .op", has_text="insert").first).to_be_attached()


def test_a_clicker_goes_through_the_changes_and_then_the_steps(exported):
    def twice(x):
        return [jnp.sin(x) + jnp.sin(x), jnp.cos(x) * jnp.cos(x)]

    stepper = exported(viz.trace(viz.from_jax(twice, jnp.ones(4)), viz.passes.mlir("cse,canonicalize")))
    expect(stepper(".hv-changes")).to_contain_text("change 1 of 2")
    stepper.press("3", "PageDown")
    stepper.settle(step=0, change=1, mode="text")
    expect(stepper(".hv-lines [data-marked]")).to_contain_text("cosine")
    stepper.press("1")
    expect(stepper(".hv-canvas .erased.matched")).to_contain_text("cosine")
    stepper.press("PageDown")
    stepper.settle(step=1, change=0)


def test_an_op_shows_its_python_and_a_line_lights_its_ops(exported):
    def model(x):
        y = jnp.tanh(x)
        return jnp.exp(y) * y

    stepper = exported(viz.from_jax(model, jnp.ones(4)))
    stepper(".op", has_text="tanh").click()
    expect(stepper(".hv-python [aria-current]")).to_contain_text("y = jnp.tanh(x)")
    stepper(".hv-python button", has_text="return jnp.exp").first.click()
    expect(stepper(".hv-canvas .hv-of-line")).to_have_count(2)


def test_every_change_is_there_as_a_graph_or_as_code(exported, monkeypatch):
    def twice(xs):
        return [jnp.sin(x) + jnp.sin(x) for x in xs[1:]], jnp.cos(xs[0]) + jnp.cos(xs[0])

    monkeypatch.setattr("hlo_viz.exporting.page_steps._ENOUGH_GRAPHS", 3)
    trace = viz.trace(viz.from_jax(twice, [jnp.ones(n + 1) for n in range(6)]), viz.passes.mlir("cse"))
    stepper, graphs = exported(trace), []
    for number, change in enumerate(trace[0].changes):
        stepper.settle(step=0, change=number)
        expect(stepper.root).to_contain_text(change.formula)
        expect(stepper(".hv-notes > .hv-problem")).to_be_empty()
        if stepper(".hv-canvas .op:visible").count():
            graphs.append(change.erased[0].short_name)
        else:
            expect(stepper(".hv-code-lines [data-marked]:visible").first).to_contain_text("sin")
        stepper.press("3")
        expect(stepper(f'.hv-lines [data-marked][data-op="{change.erased[0].id}"]:visible')).to_have_count(1)
        stepper.press("1", "PageDown")
    assert sorted(graphs) == ["cosine", "sine", "sine"]


def test_an_svg_keeps_the_columns_of_a_counterexample(offline_page, tmp_path):
    wrong = viz.trace(viz.example("einsum_trace"), viz.passes.buggy.einsum_to_dot_general())
    offline_page.goto(viz.export(wrong[0], tmp_path / "wrong.svg", mode="compare")[0].as_uri())
    lines = offline_page.locator("text.prose").evaluate_all(
        "lines => lines.map(line => [line.textContent, line.getNumberOfChars()])"
    )
    assert any("  " in text for text, _ in lines)
    assert [drawn for _, drawn in lines] == [len(text) for text, _ in lines]
