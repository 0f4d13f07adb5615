"""Failed steps, interrupts and closed widgets, in real JupyterLab."""

from playwright.sync_api import expect

from tests.support.stepper_page import StepperPage

SETUP = "import hlo_viz as viz\nfrom tests.support.chains import einsum_chain"
BOX = "import ipywidgets\ntrace = viz.trace(einsum_chain(1))\nbox = ipywidgets.VBox()\nbox"
TEN_STEPPERS = "box.children = [viz.show(trace, height=200) for _ in range(10)]"
MISTAKE = """@viz.pattern("stablehlo.cosine")
def careless(op, builder):
    return op.operands[1]
viz.trace(viz.example("case"), viz.passes.legalize_control_flow(), careless)"""


def test_a_students_mistake_is_a_failed_step_after_the_good_ones(notebook):
    declined = "viz.trace(viz.example('unroll'), viz.passes.unroll_vectors(tile=(3, 3)))"
    page = notebook([SETUP, MISTAKE, declined]).page
    stepper, stepless = StepperPage(page), StepperPage(page, 1)
    stepper.press("End")
    expect(stepper(".hv-counter")).to_have_text("Step 4 of 4")
    expect(stepper(".hv-failed")).to_contain_text("return op.operands[1]")
    expect(stepless(".hv-explanation")).to_contain_text("No steps. arith.addf was declined")
    stepless(".hv-declined button").last.click()
    expect(stepless(".hv-canvas .hv-selected")).to_contain_text("absf")


def test_an_interrupt_leaves_the_widget_and_the_trace_usable(notebook):
    opened = notebook([SETUP, "trace = viz.trace(einsum_chain(300))\ntrace"])
    stepper = StepperPage(opened.page)
    for step, work in enumerate(
        ["viz.trace(trace.module)", "viz.check(trace)", "viz.export(trace, 'a.png')"], 1
    ):
        opened.execute(f"while True: {work}", wait=False)
        opened.page.wait_for_timeout(700)
        opened.interrupt()
        stepper.press("ArrowRight")
        stepper.settle(step=step)
        assert opened.evaluate("len(viz.trace(trace.module))") == 300
    assert opened.evaluate("viz.check(trace).ok")
    assert [path.name for path in opened.path.parent.iterdir() if path.is_file()] == ["notebook.ipynb"]


def test_many_widgets_at_once_all_hear_the_kernel_in_a_slow_browser(notebook):
    opened = notebook([SETUP, BOX])
    devtools = opened.page.context.new_cdp_session(opened.page)
    devtools.send("Emulation.setCPUThrottlingRate", {"rate": 3})
    try:
        opened.execute(TEN_STEPPERS)
        expect(opened.page.locator('.hv-verdict[data-status="same"]')).to_have_count(10)
    finally:
        devtools.detach()
    assert opened.errors == []


def test_a_hundred_closed_widgets_leave_no_listeners_or_nodes(notebook):
    opened = notebook([SETUP, BOX])
    devtools = opened.page.context.new_cdp_session(opened.page)

    def counters_after(rounds):
        for _ in range(rounds):
            opened.execute(TEN_STEPPERS)
            expect(opened.page.locator('.hv-stepper[aria-busy="false"]')).to_have_count(10)
            opened.execute("closing, box.children = box.children, []\nfor each in closing: each.close()")
            expect(opened.page.locator(".hv")).to_have_count(0)
        opened.page.wait_for_timeout(1000)
        devtools.send("HeapProfiler.collectGarbage")
        counters = devtools.send("Memory.getDOMCounters")
        return counters["jsEventListeners"], counters["nodes"]

    (listeners, nodes), (later_listeners, later_nodes) = counters_after(1), counters_after(10)
    assert later_listeners - listeners < 50
    # JupyterLab itself keeps the empty element of any closed widget, and anywidget its style sheet.
    assert later_nodes - nodes <= 3 * 100 + 50
