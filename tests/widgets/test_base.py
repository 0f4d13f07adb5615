import gc
import json
import weakref
from threading import Thread
from urllib.request import urlopen

import ipywidgets
import numpy as np

import hlo_viz as viz
from hlo_viz.widgets.http import StepperServer


def test_a_dropped_widget_frees_its_arguments(tmp_path):
    references = []
    for make in viz.show, viz.explore, lambda module: viz.show(viz.trace(module), *module.arguments):
        array = np.ones(5, "f")
        widget = make(viz.from_jax(lambda x: x.sort(), array))
        viz.export(widget, tmp_path / "shown.svg", values=True)
        references += weakref.ref(array), weakref.ref(widget)
    del array, widget
    gc.collect()
    assert [reference() for reference in references] == [None] * 6


def test_a_widget_that_was_shown_lives_on_without_a_name():
    shown, boxed = viz.show(viz.example("case")), viz.show(viz.example("case"))
    shown._repr_mimebundle_()
    ipywidgets.HBox([boxed])
    references = weakref.ref(shown), weakref.ref(boxed)
    del shown, boxed
    gc.collect()
    assert all(reference().comm for reference in references)


def test_the_server_names_what_is_wrong_with_a_request():
    def asking(kind, traits=None, **arguments):
        return json.dumps({"kind": kind, "args": arguments, "traits": traits or {}}).encode()

    bodies = {
        b"{oops": "can't be read",
        b"\xff": "can't be read",
        b"[1]": '"kind"',
        asking("close"): "no question 'close'",
        asking("frame", place=1): "viewpoint",
        asking("inputs", {"mode": "film"}): "film",
    }
    with StepperServer(viz.show(viz.example("case")), "case") as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            for body, cause in bodies.items():
                with urlopen(server.address, body) as reply:
                    assert cause in json.load(reply)["error"]
        finally:
            server.shutdown()
