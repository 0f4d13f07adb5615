from playwright.sync_api import expect

import hlo_viz as viz


def test_the_probe_the_cursor_and_the_tabs_in_an_exported_page(exported):
    stepper = exported(viz.FftLab(type="IRFFT", lengths=[1000]))
    picture = stepper(".hv-picture")

    def shows(text):
        expect(picture.locator("text", has_text=text).locator("visible=true").first).to_be_visible()

    index = stepper.root.get_by_label("Output: index in dimension 1")
    index.fill("777")
    shows("= 1777, at byte 7108")
    picture.locator("text").get_by_text("999", exact=True).locator("visible=true").first.hover()
    expect(index).to_have_value("999")
    index.fill("0")
    shows("= 0, at byte 0")

    stepper.scrub(2)
    shows("not written yet")
    stepper.button("Run up to tfrt_gpu.fft.execute").click()
    shows("holds 1000")
    expect(stepper(".op.hv-lit")).to_contain_text("fft.execute")
    stepper.scrub(0.5)
    shows("not scaled yet")
    stepper.scrub(1)

    for tab, text in [("Plan", "0.001"), ("Layout", "[501, 1]"), ("Signals", "peak: rounding")]:
        picture.get_by_role("button", name=tab).click()
        shows(text)
    expect(index).to_be_hidden()
