"""Makes the manual's pictures, by running the examples of the pages that show them.

A page gets `images/NAME` from whichever of its examples exports a file of that name. Name some pages, as in
`python -m docs.images.make docs/guides/xla.md`, to make only theirs.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import jax.numpy as jnp
from jax import Array

import hlo_viz as viz
from tests.support.chromium import chromium
from tests.support.forked import in_a_process, run_cells
from tests.support.jupyterlab import JupyterLab
from tests.support.manual import CHECKOUT, PAGES, blocks, pictures_of
from tests.support.stepper_page import StepperPage

HERE = Path(__file__).parent


def make_pictures(page: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        status, shown = in_a_process(run_cells, blocks(page, "python"), folder)
        if status != 0:
            sys.exit(f"An example of {page} failed:\n{shown}")
        for picture in pictures_of(page):
            if (folder / picture.name).exists():
                shutil.copyfile(folder / picture.name, picture)
                print(picture)


def make_readme_pictures() -> None:
    """Makes those pictures of the README whose code it does not show."""
    unrolling = viz.trace(viz.example("unroll"))[0]
    viz.export(unrolling, HERE / "unroll.gif", mode="picture", slides=True, bare=True, scale=0.65)
    viz.export(viz.trace(viz.example("case")), HERE / "case.gif", mode="morph", slides=True, scale=0.65)

    def gelu(x: Array) -> Array:
        return 0.5 * x * (1 + jnp.tanh(0.8 * (x + 0.045 * x**3)))

    fusion = viz.trace_xla(gelu, jnp.ones((256, 256)))["fusion"]
    viz.export(fusion, HERE / "saved.svg", mode="picture", width=450, bare=True)


def make_explorer_picture() -> None:
    """Takes a screenshot of the guide's explorer in JupyterLab, as no export holds its list of moves."""
    example = blocks(CHECKOUT / "docs" / "guides" / "explore.md", "python")[0]
    with chromium() as browser, JupyterLab(browser) as lab:
        notebook = lab.open([example], viewport=(1080, 768))
        notebook.execute("explorer.height = 400")
        explorer = StepperPage(notebook.page)
        explorer(".hv-move").nth(1).focus()
        explorer(".hv-canvas .hv-lit").wait_for()
        explorer.settle()
        explorer.root.screenshot(path=HERE / "explorer.png")


if __name__ == "__main__":
    for page in [Path(name) for name in sys.argv[1:]] or PAGES:
        if pictures_of(page):
            make_pictures(page)
        if page.name == "README.md":
            make_readme_pictures()
        if page.name == "explore.md":
            make_explorer_picture()
