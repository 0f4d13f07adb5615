"""What IPython sends when a cell displays a box. tests/browser/test_boxes.py has what JupyterLab shows."""

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display
from IPython.utils.capture import capture_output
from ipywidgets import Accordion, GridspecLayout, HBox, IntSlider, Tab, VBox
from traitlets.config import Config

import hlo_viz as viz

LIVE = "application/vnd.jupyter.widget-view+json"


@pytest.fixture(scope="module", autouse=True)
def shell(tmp_path_factory):
    config, folder = Config(HistoryManager={"enabled": False}), tmp_path_factory.mktemp("ipython")
    shell = InteractiveShell.instance(config=config, ipython_dir=str(folder))
    yield shell
    shell.restore_sys_module_state()
    InteractiveShell.clear_instance()


@pytest.fixture(scope="module")
def stepper(shell):
    return viz.show(viz.example("case"))


def outputs_of(value):
    with capture_output() as captured:
        display(value)
    assert captured.stdout + captured.stderr == ""
    return [output.data for output in captured.outputs]


def test_each_widget_at_any_depth_gets_the_picture_that_it_gets_alone(stepper):
    lab, explorer, grid = viz.CaseLab(2), viz.explore(viz.example("case")), GridspecLayout(1, 1)
    grid[0, 0] = explorer
    tabs = Tab([Accordion([lab], titles=["<b>"]), grid], titles=["Lab", ""])
    box = VBox([HBox([IntSlider(), stepper]), tabs, stepper])
    live, *pictures = outputs_of(box)
    assert live[LIVE]["model_id"] == box.model_id
    alone = [outputs_of(widget)[1] for widget in (stepper, lab, explorer)]
    assert [each["image/png"] for each in pictures] == [each["image/png"] for each in alone]
    assert "Lab › &lt;b&gt;" in pictures[1]["text/html"]


def test_a_box_with_no_open_widget_of_ours_is_left_to_ipython(shell):
    closed = viz.show(viz.example("case"))
    box = VBox([IntSlider(), closed])
    closed.close()
    data, _ = shell.display_formatter.format(box)
    assert data[LIVE]["model_id"] == box.model_id


def test_a_box_that_displays_itself_still_does(stepper):
    class Greeting(VBox):
        def _ipython_display_(self):
            display("hello")

    assert outputs_of(Greeting()) == [{"text/plain": "'hello'"}]
    assert "image/png" in outputs_of(Greeting([stepper]))[1]
