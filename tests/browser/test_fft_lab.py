import pytest
from playwright.sync_api import expect

import hlo_viz as viz

PATIENCE_MS = 60_000


def shows(locator, text):
    expect(locator).to_contain_text(text, timeout=PATIENCE_MS)


class FftPage:
    def __init__(self, page):
        self.page = page
        # While a lab traces again, the old stepper and the new one are both in the page.
        self.stepper = page.locator(".hv-stepper[aria-busy=false]:only-child")
        self.output = self.find("[data-role=output]")

    def find(self, selector):
        return self.stepper.locator(selector)

    def choose(self, control, value):
        self.page.locator(f"[data-control={control}] select").select_option(value)

    def press(self, label):
        self.find(".hv-fft").get_by_role("button", name=label, exact=True).locator(
            "visible=true"
        ).last.click()

    def span_on_the_tape(self, selector):
        """Where a part of the output's tape starts and ends, as shares of the whole."""
        tape, part = (self.output.locator(each).bounding_box() for each in (".hv-fft-strip", selector))
        start = (part["x"] - tape["x"]) / tape["width"]
        return start, start + part["width"] / tape["width"]


def test_the_lab_through_all_four_types(notebook):
    opened = notebook(["import hlo_viz as viz\nlab = viz.FftLab(device='cpu')\nlab"], viewport=(1400, 1200))
    view = FftPage(opened.page)
    # The type, cuFFT's name for it, the output's stored columns, and where its element [1, 3, 2] is.
    for kind, cufft_type, columns, byte in [
        ("FFT", "CUFFT_C2C", 8, "re at byte 464, im at 468"),
        ("IFFT", "CUFFT_C2C", 8, "re at byte 464, im at 468"),
        ("RFFT", "CUFFT_R2C", 5, "re at byte 296, im at 300"),
        ("IRFFT", "CUFFT_C2R", 8, "at byte 232"),
    ]:
        view.choose("type", kind)
        expect(view.find(".hv-fft-name")).to_have_text(f"{kind} as {cufft_type}", timeout=PATIENCE_MS)
        shows(view.find(".hv-fft-device"), "Ran on the CPU")

        view.press("Memory")
        size, offset = 8 * columns, 7 * columns + 2
        assert view.output.locator(".hv-fft-cell").count() == size
        assert view.output.locator(".hv-fft-ghost").count() == 64 - size
        view.output.locator("[data-index='1,3,2']").hover()
        shows(view.output.locator(".hv-fft-sum"), f"= {offset}, {byte}")
        for part, start, end in [
            (".hv-fft-hop.hv-fft-axis1", size / 2, offset - 2),
            (".hv-fft-marker", offset, offset + 1),
        ]:
            assert view.span_on_the_tape(part) == pytest.approx((start / size, end / size), abs=0.003)

        view.press("Plan")
        shows(view.find("[data-fact=out_strides]"), f"[{4 * columns}, {columns}, 1]")
        shows(view.find("[data-fact=workspace]"), "unknown on the CPU")
        shows(view.find("[data-fact=scale]"), "0.03125" if kind.startswith("I") else "none")
        view.press("Signals")
        shows(view.find(".hv-fft-verdict"), "peak: rounding")
        assert view.find("[data-plot=scaling]").count() == kind.startswith("I")
        view.press("Times")
        assert all(time.endswith("s") for time in view.find(".hv-fft-time").all_inner_texts())

    view.press("Memory")
    walk_through_the_inverse(view)

    view.choose("form", "column-major")
    shows(view.find(".hv-explanation"), "expected dense row-major")
    view.choose("form", "buffers")
    opened.page.locator("[data-control=lengths] input").fill("100000")
    shows(view.output, "2×100000 f32")
    view.output.get_by_label("index in dimension 1").fill("77777")
    shows(view.output.locator(".hv-fft-sum"), "= 177777, at byte 711108")
    assert opened.evaluate("lab.type, lab.lengths") == ("IRFFT", [100000])
    assert opened.errors == []


def walk_through_the_inverse(view):
    view.output.locator("[data-index='0,0,0']").hover()
    view.press("Before the first op")
    shows(view.output, "not written yet")
    for _ in range(6):
        view.press("Next op")
    shows(view.find(".hv-stage .op.hv-lit"), "fft.execute")
    shows(view.output.locator(".hv-fft-value"), "holds 32")
    view.press("Run up to tfrt_gpu.blas.scal")
    shows(view.output.locator(".hv-fft-value"), "holds 1")

    view.find(".hv-stage .op").filter(has_text="mem.allocate").click()
    shows(view.find(".hv-fft-status"), "mem.allocate")
    view.page.keyboard.press("Escape")

    view.find(".hv-transport input").fill("500")
    shows(view.find(".hv-caption"), "Queue the transform")
    shows(view.find(".hv-fft-status"), "fft.execute")
    shows(view.output, "not scaled yet")
    view.press("Run op by op")
    shows(view.find(".hv-fft-status"), "blas.scal")
    assert view.stepper.get_attribute("data-progress") == "1"


def test_an_exported_page_shows_the_buggy_scale(browser, tmp_path):
    trace = viz.trace(viz.example("fft_inverse"), viz.passes.buggy.lower_fft_to_gpu())
    viz.export(trace, tmp_path / "fft.html")
    with browser.new_context() as context:
        view = FftPage(context.new_page())
        view.page.goto((tmp_path / "fft.html").as_uri())
        view.stepper.get_by_role("button", name="Last step").click()
        view.find(".hv-modes").get_by_text("Picture").click()
        view.press("Plan")
        shows(view.find(".hv-fft-wrong[data-fact=scale]"), "should be 0.16666666666666666")
        view.press("Signals")
        expect(view.find(".hv-fft-verdict.hv-fft-wrong")).to_be_visible(timeout=PATIENCE_MS)
