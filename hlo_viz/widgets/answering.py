"""The kernel's end of a widget. The browser asks for what it shows, so a model holds almost nothing."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any
from uuid import uuid4

import anywidget
import numpy as np
import traitlets
from IPython.display import display

from ..draw.figure import Figure
from ..draw.theme import themed_stylesheet
from ..errors import HloVizError
from .snapshot import snapshot

Json = dict[str, Any]


@cache
def script() -> str:
    return (files(__package__) / "static" / "index.js").read_text(encoding="utf-8")


@cache
def stylesheet() -> str:
    return themed_stylesheet() + (files(__package__) / "static" / "style.css").read_text(encoding="utf-8")


class AnsweringWidget(anywidget.AnyWidget):
    """`_view` names the browser's component. `theme="auto"` follows the notebook."""

    _esm = script()
    _css = stylesheet()
    _view = traitlets.Unicode("stepper").tag(sync=True)
    _snapshot_class = traitlets.Unicode().tag(sync=True)
    theme = traitlets.Enum(("auto", "light", "dark"), "auto").tag(sync=True)
    height = traitlets.Int(520, min=200).tag(sync=True)

    def __init__(self, **traits: Any) -> None:
        if unknown := sorted(traits.keys() - self.class_traits().keys()):
            raise HloVizError(f"{type(self).__name__} has no option {unknown[0]!r}")
        try:
            super().__init__(_snapshot_class=f"hv-{uuid4().hex}", **traits)
        except traitlets.TraitError as error:
            raise HloVizError(str(error)) from None
        self.on_msg(type(self)._reply)

    def __setattr__(self, name: str, value: Any) -> None:
        """NumPy's numbers and arrays do for a trait wherever Python's do."""
        is_numpy = isinstance(value, np.generic | np.ndarray) and self.has_trait(name)
        super().__setattr__(name, value.tolist() if is_numpy else value)

    def _ipython_display_(self) -> None:
        data, metadata = self._live_bundle()
        display(data, metadata=metadata, raw=True)
        display(snapshot(self._figure(), self._snapshot_class), raw=True)

    def _repr_mimebundle_(self, **options: Any) -> tuple[Json, Json]:
        """For a host that takes one output for each value."""
        data, metadata = self._live_bundle()
        return data | {"image/png": snapshot(self._figure(), self._snapshot_class)["image/png"]}, metadata

    def _live_bundle(self) -> tuple[Json, Json]:
        return super()._repr_mimebundle_() or ({}, {})

    def _figure(self) -> Figure:
        """What the widget shows, for a reader who has no kernel."""
        raise NotImplementedError

    def close(self) -> None:
        """ipywidgets would keep the layout model for ever."""
        if self.comm is not None:
            self.layout.close()
        super().close()

    def _answerer(self, kind: str) -> Callable[..., Any]:
        """The function that answers this kind of question. A `bytes` in its answer goes as a buffer."""
        raise NotImplementedError

    def _reply(self, message: Json, buffers: list[bytes]) -> None:
        reply, attached = {"id": message["id"]}, []
        try:
            answer = None if message["kind"] == "ping" else self._answerer(message["kind"])(**message["args"])
            reply["answer"] = answer
            if isinstance(answer, dict) and isinstance(answer.get("bytes"), bytes):
                attached.append(answer.pop("bytes"))
        except KeyboardInterrupt:
            reply["error"] = "Interrupted."
        except HloVizError as error:
            reply["error"] = str(error)
        except Exception as error:
            # Left unanswered, the browser would wait for ever. The traceback goes to Jupyter's log.
            self.send(reply | {"error": f"hlo_viz has a bug: {error!r}"})
            raise
        self.send(reply, attached)
