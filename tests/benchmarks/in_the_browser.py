"""Key presses, frame rate and saved size, in real JupyterLab."""

from statistics import median

from tests.support.chromium import chromium
from tests.support.jupyterlab import JupyterLab
from tests.support.stepper_page import StepperPage

SETUP = "import hlo_viz as viz\nfrom tests.support.chains import einsum_chain"
UNROLLED = """
text = '''func.func @main(%a: vector<10x40xf32>) -> vector<10x40xf32> {
  %b = math.absf %a : vector<10x40xf32>
  return %b : vector<10x40xf32> }'''
viz.show(viz.trace(viz.parse(text), viz.passes.unroll_vectors(tile=(2, 2)))[0], mode="morph")
"""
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
            frame_rate(lab, "as opened", []),
            frame_rate(lab, "all in sight", ["0"]),
            (
                "Saved notebook, 500 steps",
                f"{long:.0f} kB",
                f"5 steps: {short:.0f} kB",
                f"{long / short:.1f}x",
                "< 1 MB",
            ),
        ]
