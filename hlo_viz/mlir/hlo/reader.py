"""Reads a series of HLO texts, and does no work twice that they share."""

from itertools import count

from ...errors import LimitError
from ...ir import Attribute, Block, Module, Type, parse_type
from ...ir.collector import collector_paused
from ...ir.syntax import quote
from .building import Built, LeftOut, ModuleBuilder, Place
from .forms import Form, convert_forms, forms_of
from .sources import Sources
from .syntax import Computation, HloText, Parser, without_layout
from .tuples import leaves


def elided(name: str, type: Type) -> Attribute:
    return Attribute(f"dense_resource<__elided__> : {type}")


class HloReader:
    """Turns HLO texts into modules. `left_out` gives the value of a constant that is printed as `{...}`."""

    def __init__(self, left_out: LeftOut = elided) -> None:
        self._left_out = left_out
        self._parser, self._sources = Parser(), Sources("")
        self._converted: dict[Form, Block | str] = {}
        self._types: dict[str, Type] = {}
        self._blocks: dict[Computation, dict[str, Block | str]] = {}
        self._built: dict[Place, Built] = {}
        self._ids = count(1)

    def read(self, text: str, filename: str) -> Module:
        try:
            with collector_paused():
                return self._read(self._parser.parse(text, filename), filename)
        except RecursionError:
            raise LimitError(f"{filename}: its tuples or computations nest too deeply") from None

    def _read(self, hlo: HloText, filename: str) -> Module:
        if hlo.preamble != self._sources.preamble:
            self._sources, self._built = Sources(hlo.preamble), {}
        new = [each for each in hlo.computations.values() if each not in self._blocks]
        forms = {each: forms_of(each, hlo, filename) for each in new}
        shapes = {each.shape for computation in new for each in computation.instructions}
        arrays = {array: Form("parameter", without_layout(array)) for s in shapes for array in leaves(s)}
        wanted = {form for each in forms.values() for form in each.values()} | set(arrays.values())
        self._converted |= convert_forms(list(wanted - self._converted.keys()))
        self._types |= {array: self._type(form) for array, form in arrays.items()}
        self._blocks |= {each: self._converted_blocks(forms[each]) for each in new}
        self._blocks = {each: self._blocks[each] for each in hlo.computations.values()}
        builder = ModuleBuilder(
            hlo, filename, self._blocks, self._types, self._sources, self._ids, self._built, self._left_out
        )
        module, self._built = builder.module(), builder.built
        return module

    def _type(self, form: Form) -> Type:
        if isinstance(block := self._converted[form], Block):
            return block.arguments[0].type
        return parse_type(
            "!xla.opaque" if form.shape == "opaque[]" else f"!xla.shape<{quote(str(form.shape))}>"
        )

    def _converted_blocks(self, forms: dict[str, Form]) -> dict[str, Block | str]:
        return {name: self._converted[form] for name, form in forms.items()}
