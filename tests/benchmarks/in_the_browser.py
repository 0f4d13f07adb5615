"""Key presses, frame rate and saved size, in real JupyterLab.

A step's time is the median of 30 steps not yet visited, 300 ms apart, while the steps are being checked. The
frame rate is the mean over a whole morph of one op into 100 tiles, or over four seconds of a picture with the
morph beside it. The overview is `viz.show` of the gradient of 140 layers, against `viz.parse` of its text.
"""

import time
from statistics import median

from tests.support.chromium import chromium
from tests.support.jupyterlab import JupyterLab
from tests.support.stepper_page import StepperPage

SETUP = "import hlo_viz as viz\nfrom tests.support.chains import einsum_chain"
SETUP += "\nfrom tests.benchmarks.memory import fusion_of_a_gradient"
UNROLLED = """
text = '''func.func @main(%a: vector<10x40xf32>) -> vector<10x40xf32> {
  %b = math.absf %a : vector<10x40xf32>
  return %b : vector<10x40xf32> }'''
viz.show(viz.trace(viz.parse(text), viz.passes.unroll_vectors(tile=(2, 2)))[0], mode="morph")
"""
PICTURES = {
    **{
        name: f"viz.{name.capitalize()}Lab()" for name in ("unroll", "case", "sort", "einsum", "fft", "cache")
    },
    **{name: f"viz.show(viz.trace(viz.example('{name}')), mode='picture')" for name in ("while", "map")},
    "memory": "viz.show(fusion_of_a_gradient(), mode='picture')",
}
LARGE_MODEL = """import ipywidgets, time
from tests.support.transformer import transformer_gradient
module = transformer_gradient(140)
text = str(module)
def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
box = ipywidgets.VBox()
box"""
# A stride of 1 is the arrow key. A longer one is a click in the list, on a step that was not fetched ahead.
PRESSES = """async (root, stride) => {
    const stepper = root.querySelector(".hv-stepper"), times = [];
    for (let press = 0; press < 30; press++) {
        await new Promise(read => setTimeout(read, 300));
        const drawn = new Promise(done => new MutationObserver((_, observer) => done(observer.disconnect()))
            .observe(stepper, {attributeFilter: ["data-step"]}));
        const start = performance.now();
        if (stride === 1) root.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight"}));
        else root.querySelector(`.hv-steps [data-step="${+stepper.dataset.step + stride}"]`).click();
        await drawn;
        await new Promise(painted => requestAnimationFrame(() => setTimeout(painted)));
        times.push(performance.now() - start);
    }
    return times;
}"""
# As long as the morph of UNROLLED: four stages of a second each.
FRAME_RATE = """async () => {
    const start = await new Promise(requestAnimationFrame);
    let frames = 0, now = start;
    for (; now - start < 4000; frames++) now = await new Promise(requestAnimationFrame);
    return frames / (now - start) * 1000;
}"""


def key_press_ms(lab, ops):
    notebook = lab.open([SETUP, f"viz.trace(einsum_chain({ops}))"])
    stepper = StepperPage(notebook.page)
    # The steps are still being checked, as they are for a user who starts at once.
    times = [median(stepper.root.evaluate(PRESSES, stride)) for stride in (1, 2)]
    notebook.close()
    return times


def frame_rate(lab, camera, keys):
    notebook = lab.open([SETUP, UNROLLED])
    stepper = StepperPage(notebook.page)
    stepper(".hv-verdict[data-status=same]").wait_for()
    stepper.press("u")
    stepper(".hv-canvas .op").nth(100).wait_for(state="attached")
    stepper.press(*keys)
    nodes, idle = stepper(".hv-canvas .op").count(), notebook.page.evaluate(FRAME_RATE)
    stepper.press(" ")
    rate = notebook.page.evaluate(FRAME_RATE)
    notebook.close()
    return (
        f"Morph of {nodes} nodes, {camera}",
        f"{rate:.0f} fps",
        f"still page: {idle:.0f} fps",
        f"{rate / idle:.2f}x",
        "≥ 50 fps",
    )


def picture_rates(lab):
    """The frame rate of each picture with the morph beside it, from the start of its step."""
    notebook = lab.open([SETUP, "import ipywidgets\nbox = ipywidgets.VBox()\nbox"], viewport=(1366, 768))
    idle, rows = notebook.page.evaluate(FRAME_RATE), []
    for name, code in PICTURES.items():
        notebook.execute(f"box.children = [{code}]")
        stepper = StepperPage(notebook.page)
        stepper(".hv-verdict[data-status=same]").wait_for()
        stepper.scrub(0)
        stepper.press(" ")
        rate = notebook.page.evaluate(FRAME_RATE)
        notebook.execute("box.children[0].close()")
        stepper.root.wait_for(state="detached")
        rows.append(
            (
                f"Picture of {name}",
                f"{rate:.0f} fps",
                f"still page: {idle:.0f} fps",
                f"{rate / idle:.2f}x",
                "≥ 50 fps",
            )
        )
    notebook.close()
    return rows


def overview_row(lab):
    notebook = lab.open([SETUP, LARGE_MODEL])
    reading = notebook.evaluate("timed(lambda: viz.parse(text))")
    start = time.perf_counter()
    notebook.execute("box.children = [viz.show(module)]", wait=False)
    # A locator would look only twice a second by then.
    notebook.page.wait_for_function("document.querySelector('[aria-busy=false] .hv-canvas .group')")
    showing, ops = time.perf_counter() - start, notebook.evaluate("sum(1 for _ in module.walk())")
    notebook.close()
    return (
        f"Overview of {ops:,} ops on screen",
        f"{showing:.1f} s",
        f"reading it: {reading:.1f} s",
        f"{showing / reading:.2f}x",
        "≤ 2x",
    )


def saved_kilobytes(lab, steps):
    notebook = lab.open([SETUP, f"viz.trace(einsum_chain({steps}))"])
    StepperPage(notebook.page)
    size = notebook.save().stat().st_size
    notebook.close()
    return size / 1000


def measure():
    with chromium() as browser, JupyterLab(browser) as lab:
        small, large = key_press_ms(lab, 200), key_press_ms(lab, 20_000)
        short, long = saved_kilobytes(lab, 5), saved_kilobytes(lab, 500)
        return [
            *(
                (
                    f"{way}, 20,000 ops",
                    f"{b:.0f} ms",
                    f"200 ops: {a:.0f} ms",
                    f"{b / a:.1f}x",
                    "< 100 ms, ≤ 2x",
                )
                for way, a, b in zip(
                    ("Key press to the next step", "Click on a step further on"), small, large, strict=True
                )
            ),
            frame_rate(lab, "unfolded", []),
            frame_rate(lab, "all in sight", ["0"]),
            *picture_rates(lab),
            overview_row(lab),
            (
                "Saved notebook, 500 steps",
                f"{long:.0f} kB",
                f"5 steps: {short:.0f} kB",
                f"{long / short:.1f}x",
                "< 1 MB",
            ),
        ]
