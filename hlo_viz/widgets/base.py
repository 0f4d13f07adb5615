"""The kernel's end of a widget. The browser asks for what it shows, so a model holds almost nothing."""

from contextlib import suppress
from dataclasses import replace
from inspect import signature
from typing import Any, ClassVar
from uuid import uuid4

import anywidget
import numpy as np
import traitlets
from IPython.display import display

from ..errors import HloVizError
from ..exporting.display import Display
from ..exporting.figure import Figure
from ..exporting.privacy import without_folders
from ..exporting.steps import StepFigure
from ..options import offering
from ..views.bundle import script, stylesheet
from ..views.messages import question
from .snapshot import snapshot

Json = dict[str, Any]


class BaseWidget(anywidget.AnyWidget):
    """`_view` names the browser's component. `theme="auto"` follows the notebook."""

    # Counts the changes of subject, so that a question about an earlier one is refused.
    _edition: Any = 0
    _shows_its_input: ClassVar[bool] = False
    _is_wanted = False
    _esm = script()
    _css = stylesheet()
    _view = traitlets.Unicode("stepper").tag(sync=True)
    _snapshot_class = traitlets.Unicode().tag(sync=True)
    theme = traitlets.Enum(("auto", "light", "dark"), "auto").tag(sync=True)
    height = traitlets.Int(520, min=200).tag(sync=True)
    # Until `height` is set, the widget takes its height from the window.
    _has_height = traitlets.Bool(False).tag(sync=True)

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

    @traitlets.validate("height")
    def _note_height(self, proposal: Json) -> Any:
        self._has_height = True
        return proposal["value"]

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
        """For a reader who has no kernel. Showing a widget never waits for a check."""
        displayed = self._displayed()
        mode = displayed.mode if displayed.mode in ("picture", "code") else "compare"
        return StepFigure(replace(displayed, mode=mode, has_verdicts=False), displayed.step).still()

    def open(self) -> None:
        """Waits until the widget is shown. ipywidgets never frees an open one, nor the arrays it holds."""
        if self._is_wanted:
            super().open()

    @property
    def model_id(self) -> str:
        """Whatever shows a widget asks for this first, as does a box that holds it."""
        if not self._is_wanted:
            self._is_wanted = True
            self.open()
        return str(super().model_id)

    def get_state(self, key: Any = None, drop_defaults: bool = False) -> Json:
        """A saved notebook may store it."""
        state: Json = super().get_state(key, drop_defaults)
        return state | {
            name: without_folders(state[name]) for name in ("_opening", "_state") if name in state
        }

    def close(self) -> None:
        """ipywidgets would keep the layout model for ever."""
        with suppress(AttributeError):  # Its constructor may have failed.
            self._stop_work()
        if self.trait_has_value("layout"):
            self.layout.close()
        super().close()

    def _as_it_stands(self) -> Display:
        return replace(self._displayed(), shows_its_input=self._shows_its_input)

    def _displayed(self) -> Display:
        raise NotImplementedError

    def _servers(self) -> list[object]:
        """The objects that answer the browser's questions, besides the widget itself."""
        raise NotImplementedError

    def _stop_work(self) -> None:
        raise NotImplementedError

    @question
    def _ping(self) -> None:
        """Its reply shows that the kernel is there, and free."""

    def _answer(self, kind: str, edition: int | None, arguments: Json) -> Any:
        if edition not in (None, self._edition):
            raise HloVizError("The program has changed.")
        method = getattr(self, f"_{kind}", None)
        if not hasattr(method, "is_question"):
            methods = (getattr(server, kind, None) for server in self._servers())
            method = next((each for each in methods if hasattr(each, "is_question")), None)
        if method is None:
            raise HloVizError(f"There is no question {kind!r}.")
        try:
            signature(method).bind(**arguments)
        except TypeError as error:
            raise HloVizError(f"The question {kind!r} can't be answered: {error}.") from None
        with offering():
            return method(**arguments)

    def _reply(self, message: Json, buffers: list[bytes]) -> None:
        reply, attached = {"id": message["id"]}, []
        try:
            reply["answer"] = answer = self._answer(message["kind"], message.get("edition"), message["args"])
            if isinstance(answer, dict) and "content" in answer:
                attached.append(answer.pop("content"))
        except KeyboardInterrupt:
            reply["error"] = "Interrupted."
        except HloVizError as error:
            reply["error"] = str(error)
        except Exception as error:
            # Left unanswered, the browser would wait for ever. The traceback goes to Jupyter's log.
            self.send(reply | {"error": f"hlo_viz has a bug: {error!r}"})
            raise
        self.send(reply, attached)
