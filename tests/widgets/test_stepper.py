import base64
import gc
import weakref

import ipywidgets
import numpy as np
import pytest
from ipywidgets.widgets.widget import _instances

import hlo_viz as viz


@pytest.fixture(scope="module")
def trace():
    return viz.trace(viz.example("case"))


def test_step_links_to_a_slider_and_stops_at_the_ends(trace):
    stepper, slider = viz.show(trace[1]), ipywidgets.IntSlider()
    ipywidgets.link((stepper, "step"), (slider, "value"))
    assert slider.value == 1
    slider.value = 2
    assert stepper.step == 2
    assert viz.show(trace, step=99).step == 2


@pytest.mark.parametrize(("given", "step"), [(np.int64(1), 1), (-1, 2), (np.int8(-2), 1), (-99, 0)])
def test_step_is_an_index(trace, given, step):
    stepper = viz.show(trace, step=given, height=np.int64(300))
    assert (stepper.step, stepper._opening["frame"]["step"], stepper.height) == (step, step, 300)
    stepper.step = given
    assert stepper.step == step


@pytest.mark.parametrize("pick", [lambda t: t, lambda t: t[0], lambda t: t.module])
def test_a_bare_object_shows_a_widget_and_a_png(trace, pick):
    data, _ = pick(trace)._repr_mimebundle_()
    assert "application/vnd.jupyter.widget-view+json" in data
    assert base64.b64decode(data["image/png"]).startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("options", "message"),
    [({"mode": "film"}, "mode"), ({"colour": 1}, "no option 'colour'"), ({"step": "1"}, "whole number")],
)
def test_bad_options_are_named(trace, options, message):
    with pytest.raises(viz.HloVizError, match=message):
        viz.show(trace, **options)


def test_the_download_menu_offers_the_formats_that_suit_each_subject(trace):
    menu = viz.show(trace)._formats
    assert "gif" in menu["step"] and "gif" not in menu["module"]
    assert "html" in menu["module"] and "html" not in menu["step"]
    assert (menu["trace"]["svg"], menu["trace"]["pdf"]) == ("SVG frames", "PDF")
    assert "py" not in menu["trace"]


def test_text_is_not_a_subject():
    with pytest.raises(viz.HloVizError, match="but got a str"):
        viz.show("func.func @main() { return }")


def test_a_hundred_closed_widgets_leave_nothing_behind():
    models, references = len(_instances), []
    for _ in range(100):
        stepper = viz.show(viz.trace(viz.example("einsum")))
        references += weakref.ref(stepper), weakref.ref(stepper.trace)
        stepper.close()
    del stepper
    gc.collect()
    assert [reference for reference in references if reference()] == []
    assert len(_instances) == models
