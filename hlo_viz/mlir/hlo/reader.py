"""Reads a series of HLO texts, and does no work twice that they share."""

import re
from itertools import count

from ...errors import HloVizError, LimitError
from ...ir import Block, Module, Type
from ...ir.collector import collector_paused
from ...ir.syntax import shorten
from .building import Builder, Built, Place
from .forms import Form, convert_forms, forms_of
from .sources import Sources
from .syntax import Computation, HloText, Parser
from .tuples import leaves

_NOT_IN_MLIR = re.compile("unimplemented|unsupported|not supported|crashed", re.I)


class HloReader:
    """An instruction that jaxlib can't convert becomes an op such as `xla.copy_start`.

    If the reader `is_strict`, one that jaxlib finds wrong is an error.
    """

    def __init__(self, is_strict: bool = False) -> None:
        self._is_strict = is_strict
        self._parser, self._sources = Parser(), Sources("")
        self._converted: dict[Form, Block | HloVizError] = {}
        self._types: dict[str, Type] = {}
        self._blocks: dict[Computation, dict[str, Block]] = {}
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
        arrays = {array: Form("parameter", array.partition("{")[0]) for s in shapes for array in leaves(s)}
        wanted = {form for each in forms.values() for form in each.values()} | set(arrays.values())
        self._converted |= convert_forms(list(wanted - self._converted.keys()))
        self._types |= {array: self._type(form, filename) for array, form in arrays.items()}
        self._blocks |= {each: self._converted_blocks(forms[each], filename) for each in new}
        self._blocks = {each: self._blocks[each] for each in hlo.computations.values()}
        builder = Builder(hlo, filename, self._blocks, self._types, self._sources, self._ids, self._built)
        module, self._built = builder.module(), builder.built
        return module

    def _type(self, form: Form, filename: str) -> Type:
        block = self._converted[form]
        if isinstance(block, HloVizError):
            raise HloVizError(f"{filename}: jaxlib can't read the shape {shorten(str(form.shape))}: {block}")
        return block.arguments[0].type

    def _converted_blocks(self, forms: dict[str, Form], filename: str) -> dict[str, Block]:
        blocks = {}
        for name, form in forms.items():
            outcome = self._converted[form]
            if isinstance(outcome, Block):
                blocks[name] = outcome
            elif self._is_strict and not _NOT_IN_MLIR.search(str(outcome)):
                raise HloVizError(f"{filename}: XLA can't turn %{name} into StableHLO: {outcome}")
        return blocks
