"""Failed steps, interrupts and closed widgets, in real JupyterLab."""

import pytest
from playwright.sync_api import expect

from tests.support.widget_box import SETUP, shown

TEN_STEPPERS = "box.children = [viz.show(short, height=200) for _ in range(10)]"
PROGRAMS = """from tests.support.chains import einsum_chain
short, long = viz.trace(einsum_chain(1)), viz.trace(einsum_chain(100))
@viz.pattern("stablehlo.cosine")
def careless(op, builder):
    return op.operands[1]"""


@pytest.fixture(scope="module")
def opened(lab):
    notebook = lab.open([SETUP, PROGRAMS])
    yield notebook
    notebook.close()


def close_all(opened):
    opened.execute("closing, box.children = box.children, []\nfor each in closing: each.close()")
    expect(opened.page.locator(".hv")).to_have_count(0)


def test_a_students_mistake_is_a_failed_step_after_the_good_ones(opened):
    passes = "viz.passes.legalize_control_flow(), careless"
    stepper = shown(opened, f"viz.show(viz.trace(viz.example('case'), {passes}))")
    stepper.press("End")
    expect(stepper(".hv-counter")).to_have_text("Step 4 of 4")
    expect(stepper(".hv-failed")).to_contain_text("return op.operands[1]")


def test_a_trace_of_no_steps_leads_to_the_ops_that_were_declined(opened):
    stepless = shown(opened, "viz.show(viz.trace(viz.example('unroll'), viz.passes.unroll_vectors((3, 3))))")
    expect(stepless(".hv-explanation")).to_contain_text("No steps. arith.addf was declined")
    stepless(".hv-declined button").last.click()
    expect(stepless(".hv-canvas .hv-selected")).to_contain_text("absf")


def test_an_interrupt_leaves_the_widget_and_the_trace_usable(opened):
    stepper = shown(opened, "viz.show(long)")
    works = "viz.trace(long.module)", "viz.check(long)", "viz.export(long, 'a.png')"
    for step, work in enumerate(works, 1):
        opened.execute(f"while True: {work}", wait=False)
        opened.page.wait_for_timeout(400)  # So that the interrupt lands in the middle of the work.
        opened.interrupt()
        stepper.press("ArrowRight")
        stepper.settle(step=step)
        assert opened.evaluate("len(viz.trace(long.module))") == 100
    assert opened.evaluate("viz.check(long).ok")
    assert [path.name for path in opened.path.parent.iterdir() if path.is_file()] == ["notebook.ipynb"]


def test_many_widgets_at_once_all_hear_the_kernel_in_a_slow_browser(opened):
    close_all(opened)
    devtools = opened.page.context.new_cdp_session(opened.page)
    devtools.send("Emulation.setCPUThrottlingRate", {"rate": 3})
    try:
        opened.execute(TEN_STEPPERS)
        expect(opened.page.locator('.hv-verdict[data-status="same"]')).to_have_count(10)
    finally:
        devtools.detach()
    assert opened.errors == []


def test_closed_widgets_leave_no_listeners_or_nodes(opened):
    close_all(opened)
    devtools = opened.page.context.new_cdp_session(opened.page)

    def counters_after(rounds):
        for _ in range(rounds):
            opened.execute(TEN_STEPPERS)
            expect(opened.page.locator('.hv-stepper[aria-busy="false"]')).to_have_count(10)
            close_all(opened)
        opened.page.wait_for_timeout(1000)
        devtools.send("HeapProfiler.collectGarbage")
        counters = devtools.send("Memory.getDOMCounters")
        return counters["jsEventListeners"], counters["nodes"]

    listeners, nodes = counters_after(1)
    later_listeners, later_nodes = counters_after(2)
    # One listener or node more for each of the twenty widgets would be past these bounds.
    assert later_listeners - listeners < 10
    # JupyterLab itself keeps the empty element of any closed widget, and anywidget its style sheet.
    assert later_nodes - nodes <= 3 * 20 + 10
