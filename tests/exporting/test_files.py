import re
import xml.etree.ElementTree as xml

import jax.numpy as jnp
import pygraphviz
import pytest
from jax import lax
from PIL import Image

import hlo_viz as viz
from hlo_viz import progress
from hlo_viz.draw.marks.theme import palette
from hlo_viz.exporting import images
from hlo_viz.exporting.formats import FORMATS
from tests.support.chains import einsum_chain
from tests.support.transformer import transformer_gradient

HOSTILE = r"<script>alert(1)</script> \22 & {a|b} \\N \07"
every_format = pytest.mark.parametrize(
    "suffix", [name for name, each in FORMATS.items() if not each.is_report]
)


@pytest.fixture(scope="module")
def trace():
    return viz.trace(einsum_chain(3))


def words(path):
    return " ".join(xml.parse(path).getroot().itertext())


@every_format
def test_the_same_input_gives_the_same_bytes(suffix, tmp_path):
    first, second = (viz.export(viz.trace(viz.example("einsum")), tmp_path / f"{n}.{suffix}") for n in "ab")
    assert first[0].read_bytes() == second[0].read_bytes()


def test_a_trace_gives_numbered_frames(trace, tmp_path):
    paths = viz.export(trace, tmp_path / "frame.svg", steps=slice(1, None))
    assert [path.name for path in paths] == ["frame-02.svg", "frame-03.svg"]
    assert sorted(tmp_path.iterdir()) == paths
    assert "Step 2 of 3" in words(paths[0])
    assert trace[1].explanation.split()[0] in words(paths[0])


def test_a_pdf_has_a_page_for_each_step_and_no_bitmap(trace, tmp_path):
    content = viz.export(trace, tmp_path / "steps.pdf")[0].read_bytes()
    assert len(re.findall(rb"/Type\s*/Page\b", content)) == 3
    assert b"DejaVuSansMono" in content
    assert not re.search(rb"/Subtype\s*/Image", content)


def test_theme_scale_and_transparency(trace, tmp_path):
    def image(**options):
        return Image.open(viz.export(trace[0], tmp_path / "step.png", **options)[0]).convert("RGBA")

    light, dark = image(), image(theme="dark", scale=2)
    assert light.getpixel((1, 1)) == (255, 255, 255, 255)
    assert max(dark.getpixel((1, 1))[:3]) < 40
    assert dark.width == pytest.approx(2 * light.width, abs=1)
    assert image(transparent=True).getpixel((1, 1))[3] == 0


@pytest.mark.parametrize("transparent", [False, True])
def test_a_gif_moves(trace, tmp_path, transparent):
    gif = Image.open(viz.export(trace[0], tmp_path / "step.gif", transparent=transparent, scale=0.5)[0])
    assert gif.n_frames > 15
    gif.seek(5)
    assert gif.convert("RGBA").getpixel((1, 1))[3] == (0 if transparent else 255)


def test_users_text_stays_text(tmp_path):
    module = viz.parse(f'func.func @"{HOSTILE}"() {{ "a.<b>"() {{x = "{HOSTILE}"}} : () -> ()\n return }}')
    assert "<script>" in words(viz.export(module, tmp_path / "graph.svg")[0])
    assert "alert(1)" not in viz.export(module, tmp_path / "graph.html")[0].read_text()
    graph = pygraphviz.AGraph(str(viz.export(module, tmp_path / "graph.dot")[0]))
    assert "<script>" in "".join(xml.fromstring(graph.draw(format="svg", prog="dot")).itertext())


def test_a_large_module_says_that_it_is_folded(tmp_path):
    path = viz.export(transformer_gradient(2), tmp_path / "module.svg")[0]
    assert re.search(r"\d+ of \d+ ops have a box", words(path))


def test_a_small_function_is_written_whole(tmp_path):
    branches = [jnp.sin, lambda x: jnp.cos(x) * x, lambda x: jnp.exp(-x)]
    step = viz.trace(viz.from_jax(lambda i, x: lax.switch(i, branches, x), 0, jnp.ones(4)))[0]
    (path,) = viz.export(step, tmp_path / "step.svg")
    drawn = {int(op) for op in re.findall(r'data-op="(\d+)"', path.read_text())}
    assert drawn == {op.id for side in (step.before, step.after) for op in side.functions["main"].walk()}


def test_a_trace_of_no_steps_says_why(tmp_path):
    trace = viz.trace(viz.example("sort"), viz.passes.einsum_to_dot_general())
    assert "No steps" in words(viz.export(trace, tmp_path / "none.svg")[0])


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.docx", {}, "end it in .svg"),
        ("a.svg", {"theme": "blue"}, "'dark' or 'print'"),
        ("a.svg", {"scale": 0}, "scale is a number"),
        ("a.png", {"scale": 1000}, "limit"),
        ("a.svg", {"steps": range(2, 9)}, r"range\(0, 3\)"),
        ("a.svg", {"mode": "film"}, "mode is one of"),
        ("a.svg", {"steps": 1}, "not a choice"),
        ("missing/a.svg", {}, "cannot write .*missing"),
    ],
)
def test_bad_options_are_named_and_write_nothing(trace, tmp_path, name, options, message):
    with pytest.raises(viz.HloVizError, match=message):
        viz.export(trace, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_an_interrupt_leaves_the_old_files(trace, tmp_path, monkeypatch):
    old = {path: path.read_bytes() for path in viz.export(trace, tmp_path / "frame.png", scale=0.3)}
    contents = iter([b"new", b"new"])

    def rasterised(document):
        if content := next(contents, None):
            return content
        raise KeyboardInterrupt

    monkeypatch.setattr(images, "rasterised", rasterised)
    with pytest.raises(KeyboardInterrupt):
        viz.export(trace, tmp_path / "frame.png")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == old


def test_a_long_export_counts_its_steps(trace, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    viz.export(trace, tmp_path / "frame.svg")
    assert "Drawing step 1 of 3" in capsys.readouterr().err


def test_a_png_has_its_words(tmp_path):
    """resvg drops text without a word when it finds no font."""
    title = (
        Image.open(viz.export(viz.example("case"), tmp_path / "a.png")[0]).convert("L").crop((20, 15, 90, 35))
    )
    assert title.getextrema()[0] < 60


@pytest.mark.parametrize("suffix", ["svg", "png", "pdf", "gif", "html", "dot"])
def test_a_lab_in_every_format(tmp_path, suffix):
    (path,) = viz.export(viz.UnrollLab(shape=4, tile=2, chain=1), tmp_path / f"lab.{suffix}", scale=0.4)
    assert path.name == f"lab.{suffix}" and path.stat().st_size > 1000


def test_a_widget_is_written_as_it_stands(tmp_path):
    def written(widget, **options):
        return words(viz.export(widget, tmp_path / "shown.svg", **options)[0])

    stepper = viz.show(viz.trace(viz.example("case")), 2, 3.0, step=1)
    assert "Step 2 of 3" in written(stepper) and "✓" in written(stepper)
    assert "= 9" not in written(stepper)
    stepper._shown = {"values": True}
    assert "= 9" in written(stepper)
    stepper.mode, stepper._shown = "picture", {"choices": {"index": 1}}
    assert "branch 1" in written(stepper)
    assert "func.func @main" in " ".join(written(stepper, mode="text").split())
    function = stepper.trace.module.functions["main"].id
    stepper.mode = "compare"
    stepper._shown = {"folds": {"revealed": [], "opened": [], "closed": [function], "closedEarlier": []}}
    assert "then" not in written(stepper).split("Before")[1].split()[:40]


@pytest.mark.parametrize("mode", ["compare", "morph", "text", "picture", "code"])
def test_a_miscompiled_step_says_so_in_every_mode(tmp_path, mode):
    wrong = viz.trace(viz.example("einsum_trace"), viz.passes.buggy.einsum_to_dot_general())
    assert "✗ different" in words(viz.export(wrong[0], tmp_path / "wrong.svg", mode=mode)[0])


def test_one_function_alone(tmp_path):
    module = viz.from_jax(lambda x: jnp.tanh(jnp.sort(x)), jnp.ones(3))
    written = words(viz.export(module.functions["sort"], tmp_path / "sort.svg")[0])
    assert "@sort" in written and "tanh" not in written


def test_one_op_alone(tmp_path):
    result = viz.trace_xla(lambda x: jnp.sort(jnp.tanh(x) * x), jnp.ones(3)).result
    fusion = next(op for op in result.walk() if op.short_name == "fusion")
    for mode in None, "code":
        written = words(viz.export(fusion, tmp_path / "fusion.svg", mode=mode)[0])
        assert "tanh" in written and "sort" not in written
    assert viz.export(fusion, tmp_path / "fusion.html")[0].stat().st_size > 1000


def two_changes(wrong):
    """The second change is the smaller."""

    def before(x, y):
        return jnp.negative(jnp.negative(jnp.negative(jnp.negative(x)))) * x, jnp.cos(jnp.abs(y)) + y

    def after(x, y):
        return x * x, jnp.cos(y) + y if not wrong else jnp.sin(jnp.abs(y)) + y

    return viz.compare(*(viz.from_jax(each, jnp.ones(3), jnp.ones(3)) for each in (before, after)))[0]


@pytest.mark.parametrize("slides", [False, True])
def test_a_change_is_headed_by_its_formula_and_summed_up(tmp_path, slides):
    step = two_changes(wrong=False)
    for number, change in enumerate(step.changes):
        written = words(viz.export(step, tmp_path / "a.svg", change=number, slides=slides)[0])
        assert change.formula in written and f"This change: {change.summary}" in written


def test_a_figure_opens_on_the_guilty_change_and_else_the_largest(tmp_path):
    for wrong, number in (False, 1), (True, 2):
        for subject, mode in (two_changes(wrong), "compare"), (viz.show(two_changes(wrong)), None):
            written = words(viz.export(subject, tmp_path / "a.svg", mode=mode)[0])
            assert f"change {number} of 2" in written
            assert viz.check(two_changes(wrong).trace).verdicts[0].summary in written


@every_format
def test_code_in_every_format(tmp_path, suffix):
    step = viz.trace(viz.example("case"))[0]
    (path,) = viz.export(step, tmp_path / f"code.{suffix}", mode="code", scale=0.5)
    if suffix == "dot":
        pygraphviz.AGraph(str(path)).draw(path := tmp_path / "drawn.svg", prog="dot")
    if path.suffix == ".svg":
        assert re.search(r"Before.*After.*if\s+index\s+==\s+0", words(path), re.S)
        assert suffix == "dot" or "Coloured lines are this change's" in words(path)
    assert path.stat().st_size > 1000


def test_a_difference_at_an_edge_is_amber(tmp_path):
    before, after = (viz.from_jax(each, jnp.ones(2)) for each in (lambda x: x - x, jnp.zeros_like))
    figure = viz.export(viz.compare(before, after)[0], tmp_path / "a.svg", mode="compare")[0].read_text()
    assert "≈ same, except at" in figure and "✓" not in figure
    assert f'fill="{palette("light")["edge-fill"]}"' in figure


def test_a_wrong_step_of_many_arguments_is_a_figure_of_sane_size(tmp_path):
    arrays = [jnp.ones((8, 8))] * 66
    sides = lambda xs: [x * 2 for x in xs], lambda xs: [*(x * 2 for x in xs[:-1]), xs[-1] + 2]
    (step,) = viz.compare(*(viz.from_jax(side, arrays) for side in sides))
    (path,) = viz.export(step, tmp_path / "a.png", mode="compare", values=True)
    assert max(Image.open(path).size) < 1800


def test_a_chosen_tile_lights_its_slice_even_in_a_fold(tmp_path):
    lab = viz.UnrollLab()
    step = next(step for step in lab.trace if step.title == "Fork to slices")
    lab.step = step.index
    lab._shown = {"choices": {"tile": 3}}
    boxes = xml.parse(viz.export(lab, tmp_path / "a.svg")[0]).iter()
    lit = [f"{box.get('data-op')} {box.get('data-ops')}" for box in boxes if "hv-lit" in box.get("class", "")]
    assert str(step.roles["slice"][3].id) in " ".join(lit).split()
