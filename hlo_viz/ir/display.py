"""The hook by which a bare module, step or trace at the end of a cell shows itself."""

from typing import Any


class Displayable:
    __slots__ = ()

    def _repr_mimebundle_(self, **options: Any) -> Any:
        from ..widgets.show import mime_bundle

        return mime_bundle(self)
