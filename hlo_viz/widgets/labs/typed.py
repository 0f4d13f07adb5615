"""A trait that is a list or a dict in Python, and the content of a text box in the browser."""

from collections.abc import Callable
from typing import Any

import traitlets

from ...errors import HloVizError


class Typed(traitlets.TraitType[Any, Any]):
    """A trait that `read` makes from text, and `spell` turns back into text.

    Text that `read` refuses stays text, so that the lab can show the reason while the user types on.
    """

    def __init__(self, default: str, read: Callable[[str], Any], spell: Callable[[Any], str]) -> None:
        super().__init__(default)
        self._read, self._spell = read, spell
        # The box gets back the very text that it sent, or the cursor would jump.
        self.tag(sync=True, to_json=lambda _, lab: vars(lab)[self._key])

    @property
    def _key(self) -> str:
        return f"_{self.name}_as_typed"

    def validate(self, lab: Any, given: Any) -> Any:
        text = given if isinstance(given, str) else self._spell(given)
        value, typed = self._tried(text), vars(lab).get(self._key)
        # traitlets validates a value twice, and the second time must not respell what was typed.
        if typed is None or isinstance(given, str) or repr(self._tried(typed)) != repr(value):
            vars(lab)[self._key] = text
        return value

    def checked(self, lab: Any) -> Any:
        """Returns the value, or raises the reason why the text has none."""
        value = self.get(lab)
        return self._read(value) if isinstance(value, str) else value

    def _tried(self, text: str) -> Any:
        try:
            return self._read(text)
        except HloVizError:
            return text
