"""A notebook that shows one widget after another, which spares a test a kernel of its own."""

from tests.support.stepper_page import StepperPage

SETUP = """import hlo_viz as viz, ipywidgets, jax, jax.numpy as jnp
def example(name): return viz.show(viz.trace(viz.example(name)))
def f(i, x): return jax.lax.switch(i, [jnp.sin, jnp.sort, jnp.exp], x)
def display_alone(widget):
    old, box.children = box.children, [widget]
    for each in old: each.close()
box = ipywidgets.VBox()
box"""


def shown(opened, code):
    """Displays the widget that `code` makes, which the kernel keeps as `widget`."""
    old = opened.page.query_selector(".hv")
    opened.execute(f"display_alone(widget := {code})")
    if old:
        old.wait_for_element_state("hidden")
    opened.page.locator(".hv").scroll_into_view_if_needed()
    return StepperPage(opened.page)
