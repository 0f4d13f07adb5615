import re
import signal
import subprocess
import sys

from playwright.sync_api import expect

import hlo_viz as viz
from tests.support.stepper_page import StepperPage


def test_the_command_serves_a_live_stepper_until_it_is_stopped(browser, tmp_path):
    (tmp_path / "case.mlir").write_text(str(viz.example("case")))
    command = [sys.executable, "-m", "hlo_viz", "view", tmp_path / "case.mlir", "--no-browser"]
    # A test run in the background ignores Ctrl-C, and the command would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process, browser.new_page() as page:
        try:
            page.goto(re.search(r"http\S+", process.stdout.readline())[0])
            stepper = StepperPage(page)
            page.keyboard.press("ArrowRight")
            expect(stepper(".hv-counter")).to_have_text("Step 2 of 3")
            expect(stepper(".hv-verdict")).to_contain_text("same on")
            stepper("summary[title=Download]").click()
            with page.expect_download() as download:
                stepper.button("Download this as SVG").click()
            assert download.value.suggested_filename == "step-2.svg"
            assert "<svg" in download.value.path().read_text()
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
            stepper.button("Download this as SVG").click()
            expect(stepper(".hv-sheet")).to_contain_text("hlo-viz view has stopped")
        finally:
            process.kill()
