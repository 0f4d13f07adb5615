"""The widget that steps through a trace."""

import io
import zipfile
from collections.abc import Callable
from typing import Any

import numpy as np
import traitlets

from ..draw.figure import Figure, Style
from ..draw.rendering import figures
from ..errors import HloVizError
from ..rewrite import Trace
from .answering import AnsweringWidget, Json
from .background import Task
from .exporting import named_contents
from .narrator import QUESTIONS, Narrator

_POLL_SECONDS = 0.1


class Stepper(AnsweringWidget):
    """`step` is an index into `trace`, so -1 is the last. It stops at either end."""

    step = traitlets.Int(0).tag(sync=True)
    mode = traitlets.Enum(("compare", "morph", "text", "picture"), "compare").tag(sync=True)
    _opening = traitlets.Dict().tag(sync=True)

    def __init__(self, narrator: Narrator, **traits: Any) -> None:
        self._narrator, self._edition = narrator, 0
        self._download_task: Task[Json] | None = None
        step = traits.get("step", 0)
        if not isinstance(step, int | np.integer):
            raise HloVizError(f"step is a whole number, not {step!r}")
        super().__init__(_opening=self._opened_at(self._clamped(int(step))), **traits)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.trace!r}>"

    @property
    def trace(self) -> Trace:
        return self._narrator.trace

    def close(self) -> None:
        # A widget whose constructor raised is closed too.
        if self.comm is not None:
            self._stop_work()
        super().close()

    def _figure(self) -> Figure:
        return next(figures(self._narrator.board, [self.step] if self.trace else []))

    def _stop_work(self) -> None:
        self._narrator.stop_check()
        self._cancel_download()

    @traitlets.validate("step")
    def _keep_in_range(self, proposal: Json) -> int:
        return self._clamped(proposal["value"])

    def _clamped(self, step: int) -> int:
        return max(min(step + len(self.trace) * (step < 0), len(self.trace) - 1), 0)

    def _opened_at(self, step: int) -> Json:
        return self._narrator.opening(step) | {"edition": self._edition}

    def _narrate(self, narrator: Narrator, step: int) -> None:
        """Show another trace."""
        self._stop_work()
        self._narrator, self._edition = narrator, self._edition + 1
        with self.hold_sync():
            self.step = step
            self._opening = self._opened_at(self.step)

    def _answerer(self, kind: str) -> Callable[..., Any]:
        def answer(edition: int, **arguments: Any) -> Any:
            if edition != self._edition:
                raise HloVizError("The trace has changed.")
            answerers = {name: getattr(self._narrator, name) for name in QUESTIONS} | {
                "download": self._start_download,
                "await_download": self._await_download,
                "cancel_download": self._cancel_download,
            }
            return answerers[kind](**arguments)

        return answer

    def _start_download(self, **choices: Any) -> None:
        self._cancel_download()
        self._download_task = Task(lambda: self._download(**choices))

    def _await_download(self) -> Json:
        """The file, or how far it has got."""
        if (task := self._download_task) is None:
            raise HloVizError("Cancelled.")
        if not task.ends_within(_POLL_SECONDS):
            return {"progress": task.progress}
        self._download_task = None
        return task.result()

    def _cancel_download(self) -> None:
        if self._download_task:
            self._download_task.stop()
        self._download_task = None

    def _download(self, format: str, step: int | None, steps: list[int] | None, **style: Any) -> Json:
        """One `step`, or the trace from `steps[0]` up to `steps[1]`. Several files come as a zip."""
        subject = self.trace if step is None or not self.trace else self.trace[step]
        stem = "module" if not self.trace else "trace" if step is None else f"step-{step + 1}"
        chosen = range(*steps) if steps and self.trace else None
        files = list(named_contents(self._narrator, subject, f"{stem}.{format}", Style(**style), chosen))
        if len(files) == 1:
            return {"name": files[0][0], "bytes": files[0][1]}
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as zipped:
            for name, content in files:
                zipped.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        return {"name": f"{stem}-{format}.zip", "bytes": archive.getvalue()}
