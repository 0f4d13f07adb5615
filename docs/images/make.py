"""Makes the manual's pictures, by running the examples of the pages that show them.

A page gets `images/NAME` from whichever of its examples exports a file of that name. Name some pages, as in
`python -m docs.images.make docs/guides/xla.md`, to make only theirs.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from tests.support.forked import in_a_process, run_cells
from tests.support.manual import PAGES, blocks, pictures_of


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


if __name__ == "__main__":
    for page in [Path(name) for name in sys.argv[1:]] or PAGES:
        if pictures_of(page):
            make_pictures(page)
