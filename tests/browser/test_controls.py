"""The labs' controls and the menu of inputs, in real JupyterLab."""

import pytest
from playwright.sync_api import expect

from tests.support.widget_box import SETUP, shown


@pytest.fixture(scope="module")
def opened(lab):
    notebook = lab.open([SETUP])
    notebook.page.emulate_media(reduced_motion="reduce")
    yield notebook
    notebook.close()


def test_a_box_that_holds_no_sizes_keeps_its_complaint(opened):
    lab = shown(opened, "viz.UnrollLab()")
    shape, tile = (lab(f"[data-control={name}] input") for name in ("shape", "tile"))
    shape.fill("8X6")
    expect(lab(".hv-picture").first).to_contain_text("8×6")
    shape.fill("eight")
    tile.fill("(4, 3)")
    expect(lab(".hv-picture").first).to_contain_text("4×3")
    expect(lab(".hv-controls .hv-problem")).to_contain_text('not "eight"')
    shape.fill("7x6")
    expect(lab(".hv-controls .hv-problem")).to_contain_text("divide")
    shape.fill("8x6")
    expect(lab(".hv-controls .hv-problem")).to_be_empty()
    lab("[data-control=buggy] input").check()
    expect(lab(".hv-verdict").first).to_contain_text("different")


@pytest.mark.parametrize(
    ("name", "control", "typed", "shows"),
    [
        ("Sort", "values", "77 12", "77"),
        ("Einsum", "equation", "qr,rs->sq", "q"),
        ("Fft", "lengths", "32", "2×32"),
    ],
)
def test_a_lab_follows_what_is_typed(opened, name, control, typed, shows):
    stepper = shown(opened, f"viz.{name}Lab()")
    stepper(f"[data-control={control}] input").fill(typed)
    expect(stepper(".hv-picture text", has_text=shows).first).to_be_attached()


def test_the_picture_and_the_values_show_one_input(opened):
    stepper = shown(opened, "example('sort')")
    stepper.press("4", "v")
    stepper.root.get_by_label("Input", exact=True).select_option("2")
    first = opened.evaluate("widget._server.checks.inputs[2].arrays[0].flat[0].item()")
    expect(stepper(".hv-canvas .chip").first).to_be_attached()
    stepper.wait_until_shared()
    assert opened.evaluate("(widget._shown['input'], widget._shown['values'])") == (2, True)
    expect(stepper(".hv-picture")).to_contain_text(f"{first:.4g}"[:3])


def test_sizes_on_the_way_to_others_are_not_shown(opened):
    lab = shown(opened, "viz.UnrollLab()")
    tile = lab("[data-control=tile] input")
    tile.select_text()
    tile.press_sequentially("3x3", delay=200)
    expect(lab(".hv-controls .hv-problem")).to_contain_text("divide")
    expect(lab(".hv-picture").first).to_contain_text("2×3")
    tile.fill("9" * 23)
    expect(lab(".hv-controls .hv-problem")).to_contain_text("too large")


def test_a_download_outlasts_a_change_of_the_controls(opened):
    lab = shown(opened, "viz.CaseLab(branches=2)")
    lab("summary[title=Download]").click()
    with opened.page.expect_download(timeout=120_000) as download:
        lab.button("Download this as GIF").click()
        expect(lab(".hv-sheet")).to_contain_text("Cancel")
        opened.execute("widget.branches = 3")
    assert download.value.path().read_bytes().startswith(b"GIF")
