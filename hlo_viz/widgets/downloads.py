"""The stepper's download menu. The files are those of `viz.export`."""

import io
import zipfile
from typing import Literal

from ..errors import HloVizError
from ..exporting.display import Display
from ..exporting.figure import FigureStyle
from ..exporting.files import Widget, named_contents
from ..exporting.job import Options
from ..options import offering
from ..views.background import POLL_SECONDS, Task
from ..views.messages import Download, question


class Downloads:
    def __init__(self, widget: Widget) -> None:
        self._widget = widget
        self._task: Task[Download] | None = None

    @question
    def start_download(
        self,
        format: str,
        steps: tuple[int, int] | None,
        theme: str,
        scale: float,
        transparent: bool,
        side: Literal["before", "after"] | None = None,
        width: str | None = None,
        bare: bool = False,
        slides: bool = False,
        source: bool = False,
        values: bool = False,
    ) -> None:
        """The step that is shown, or those from `steps[0]` up to `steps[1]`."""
        self.cancel_download()
        style, chosen = FigureStyle(theme, scale, transparent), range(*steps) if steps else None
        options = Options(style, chosen, side, None, width, bare, slides, source, values or None)
        # Taken now, since the reader may go on to another step or program while the file is made.
        display = self._widget._as_it_stands()
        self._task = Task(lambda: self._file(display, format, options))

    @question
    def await_download(self) -> Download:
        if (task := self._task) is None:
            raise HloVizError("Cancelled.")
        if not task.ends_within(POLL_SECONDS):
            return {"progress": task.progress}
        self._task = None
        return task.result()

    @question
    def cancel_download(self) -> None:
        if self._task:
            self._task.stop()
        self._task = None

    @offering()
    def _file(self, display: Display, format: str, options: Options) -> Download:
        """Several files come as a zip."""
        stem = "trace" if options.steps else f"step-{display.step + 1}" if display.server.trace else "module"
        files = list(named_contents(display, f"{stem}.{format}", options))
        if len(files) == 1:
            return {"progress": "", "name": files[0][0], "content": files[0][1]}
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as zipped:
            for name, content in files:
                zipped.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        return {"progress": "", "name": f"{stem}-{format}.zip", "content": archive.getvalue()}
