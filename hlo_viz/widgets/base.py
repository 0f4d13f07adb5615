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
from .boxes import display_boxes_with_pictures
from .snapshot import snapshot

Json = dict[str, Any]


class BaseWidget(anywidget.AnyWidget):
    """What the stepper, the labs and the explorer share: traits, answers and a saved picture."""

    # Counts the changes of subject, so that a question about an earlier one is refused.
    _edition: Any = 0
    # A lab's input is on the screen, so an export may hold it.
    _shows_its_input: ClassVar[bool] = False
    _may_open = False
    _esm = script()
    _css = stylesheet()
    # Names the browser's component.
    _view = traitlets.Unicode("stepper").tag(sync=True)
    _snapshot_class = traitlets.Unicode().tag(sync=True)
    theme = traitlets.Enum(("auto", "light", "dark"), "auto").tag(sync=True)
    height = traitlets.Int(520, min=200).tag(sync=True)
    # Until `height` is set, the widget takes its height from the window.
    _has_height = traitlets.Bool(False).tag(sync=True)

    def __init__(self, **traits: Any) -> None:
        unknown = sorted(traits.keys() - self.class_traits().keys())
        if unknown:
            raise HloVizError(f"{type(self).__name__} has no option {unknown[0]!r}")
        try:
            super().__init__(_snapshot_class=f"hv-{uuid4().hex}", **traits)
        except traitlets.TraitError as error:
            raise HloVizError(str(error)) from None
        self.on_msg(type(self)._reply)
        display_boxes_with_pictures()

    def __setattr__(self, name: str, value: Any) -> None:
        """Lets a trait take NumPy's numbers and arrays wherever it takes Python's."""
        if isinstance(value, np.generic | np.ndarray) and self.has_trait(name):
            value = value.tolist()
        super().__setattr__(name, value)

    @traitlets.validate("height")
    def _note_height(self, proposal: Json) -> Any:
        self._has_height = True
        return proposal["value"]

    def _ipython_display_(self) -> None:
        data, metadata = self._live_bundle()
        display(data, metadata=metadata, raw=True)
        display(self._snapshot(), raw=True)

    def _repr_mimebundle_(self, **options: Any) -> tuple[Json, Json]:
        """The widget and its saved picture as one output, for a host that takes one for each value."""
        data, metadata = self._live_bundle()
        return data | {"image/png": self._snapshot()["image/png"]}, metadata

    def _live_bundle(self) -> tuple[Json, Json]:
        return super()._repr_mimebundle_() or ({}, {})

    def _snapshot(self, title: str = "", is_boxed: bool = False) -> dict[str, str]:
        return snapshot(self._figure(), self._snapshot_class, title, is_boxed)

    def _figure(self) -> Figure:
        """What the saved picture shows. It has no verdict, so that showing a widget waits for no check."""
        displayed = self._displayed()
        mode = displayed.mode if displayed.mode in ("picture", "code") else "compare"
        return StepFigure(replace(displayed, mode=mode, has_verdicts=False), displayed.step).still()

    def open(self) -> None:
        """Does nothing until the widget is shown: ipywidgets never frees an open one, nor its arrays."""
        if self._may_open:
            super().open()

    @property
    def model_id(self) -> str:
        """The id of the browser's model. Whatever shows the widget asks for it first, which opens it."""
        if not self._may_open:
            self._may_open = True
            self.open()
        return str(super().model_id)

    def get_state(self, key: Any = None, drop_defaults: bool = False) -> Json:
        """The traits, with the folders cut from any path, since a saved notebook may store them."""
        state: Json = super().get_state(key, drop_defaults)
        for name in state.keys() & {"_opening", "_state"}:
            state[name] = without_folders(state[name])
        return state

    def close(self) -> None:
        """Stops the widget's work and closes it, with its layout, which ipywidgets would keep for ever."""
        with suppress(AttributeError):  # Its constructor may have failed.
            self._stop_work()
        if self.trait_has_value("layout"):
            self.layout.close()
        super().close()

    def _as_it_stands(self) -> Display:
        """What an export of the widget shows."""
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

    def _method_for(self, kind: str) -> Any:
        """The method that answers a question. The browser can call none that lacks `@question`."""
        methods = [getattr(self, f"_{kind}", None)]
        methods += [getattr(server, kind, None) for server in self._servers()]
        for method in methods:
            if hasattr(method, "is_question"):
                return method
        raise HloVizError(f"There is no question {kind!r}.")

    def _answer(self, kind: str, edition: int | None, arguments: Json) -> Any:
        if edition not in (None, self._edition):
            raise HloVizError("The program has changed.")
        method = self._method_for(kind)
        try:
            signature(method).bind(**arguments)
        except TypeError as error:
            raise HloVizError(f"The question {kind!r} can't be answered: {error}.") from None
        with offering():
            return method(**arguments)

    def _reply(self, message: Json, buffers: list[bytes]) -> None:
        """Sends the browser an answer or an error. A file's content travels beside it, as bytes."""
        reply, attached = {"id": message["id"]}, []
        try:
            answer = self._answer(message["kind"], message.get("edition"), message["args"])
            reply["answer"] = answer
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
