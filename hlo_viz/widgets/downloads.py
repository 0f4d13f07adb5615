"""The stepper's download menu. The files are those of `viz.export`."""

import io
import zipfile
from typing import Literal

from ..errors import HloVizError
from ..exporting.display import Display
from ..exporting.figure import FigureStyle
from ..exporting.files import Widget, named_contents
from ..exporting.formats import FORMATS
from ..exporting.job import Options
from ..options import offering
from ..views.background import POLL_SECONDS, Task
from ..views.messages import Download, MenuFormats, question


def menu_formats() -> MenuFormats:
    menu: MenuFormats = {"step": {}, "module": {}, "trace": {}}
    for suffix, format in FORMATS.items():
        if format.is_report:
            continue
        label = suffix.upper()
        menu["trace"][suffix] = f"{label} frames" if format.is_numbered else label
        if not format.holds_all_steps:
            menu["step"][suffix] = label
        if not format.is_film:
            menu["module"][suffix] = label
    return menu


class Downloads:
    """Makes a widget's files on a thread, one download at a time."""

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
        """Starts on the step that is shown, or on those from `steps[0]` up to `steps[1]`."""
        self.cancel_download()
        options = Options(
            FigureStyle(theme, scale, transparent),
            steps=range(*steps) if steps else None,
            mode=side,
            width=width,
            bare=bare,
            slides=slides,
            source=source,
            values=values or None,
        )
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
        """The file to download. Several come as one zip."""
        if not display.server.trace:
            stem = "module"
        elif options.steps:
            stem = "trace"
        else:
            stem = f"step-{display.step + 1}"
        files = list(named_contents(display, f"{stem}.{format}", options))
        if len(files) == 1:
            return {"progress": "", "name": files[0][0], "content": files[0][1]}
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as zipped:
            for name, content in files:
                zipped.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        return {"progress": "", "name": f"{stem}-{format}.zip", "content": archive.getvalue()}
