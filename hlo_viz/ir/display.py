"""The hook by which a bare module, step or trace at the end of a cell shows itself."""

from typing import Any


class Displayable:
    __slots__ = ()

    def _display_(self) -> Any:
        """The widget that shows it. marimo calls this hook by name."""
        from ..widgets.show import show

        return show(self)  # type: ignore[arg-type]

    def _ipython_display_(self) -> None:
        self._display_()._ipython_display_()

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self._display_()._repr_mimebundle_()
