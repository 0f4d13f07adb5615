import json
from pathlib import Path

from hlo_viz.cli.lab import START_PAGE, course_folder

CHECKOUT = Path(__file__).parents[1]


def test_binder_opens_the_page_that_the_lab_command_opens():
    workspace = json.loads((CHECKOUT / "binder" / "workspace.json").read_text())["data"]
    shown = workspace[workspace["layout-restorer:data"]["main"]["current"]]["data"]["path"]
    assert (CHECKOUT / shown).read_bytes() == (course_folder() / START_PAGE).read_bytes()
