"""Names for variables: the author's where there are any, and else short ones."""

import keyword
import re
from collections.abc import Hashable, Iterable
from functools import lru_cache

from ..ir import Op, Value
from .expressions import Variable
from .prelude import HELPERS, STAND_INS

INPUTS, COUNTERS, LOCALS = "xyzwuv", "ijklmn", "abcdfghpqrt"
_BUILTINS = """
    np abs all any bool complex dict divmod enumerate float int len list max min range reversed slice sorted
    tuple zip NotImplementedError
"""
_RESERVED = frozenset((*keyword.kwlist, *_BUILTINS.split(), *HELPERS, *STAND_INS))
# What MLIR's printer, JAX and XLA call values.
_MACHINE_WORDS = """
    abs add add_any all alloc alloca and arg arg_tuple args bitcast broadcast broadcast_in_dim broadcasted
    call cast ceil clamp collapse_shape collapsed compare concat concatenate cond conditional constant conv
    convert convert_element_type convolution copy cos cosine cst dim div divide dot dot_general
    dynamic_slice dynamic_update_slice eq exp expand_shape expanded exponential extracted extracted_slice
    false floor from_elements fusion gather ge get_tuple_element gt in init inserted inserted_slice
    integer_pow iota iterarg le log logistic lt mapped max maximum min minimum mul multiply ne neg negate
    not or out pad padded param parameter pow power reduce reduce_and reduce_max reduce_min reduce_or
    reduce_prod reduce_sum reduce_window reduced reinterpret_cast rem remainder reshape rev reverse rsqrt
    scatter select select_n sin sine slice sort splat sqrt square squeeze sub subtract subview tanh
    transpose transposed true tuple while xor
"""
_MACHINE_MADE = re.compile(
    rf"(?:\d.*|t\d+_*|c_\d+|c-?\d+(?:_\w+)?|wrapped_.*|.*_fusion.*|(?:{'|'.join(_MACHINE_WORDS.split())})[\d_]*)",
    re.I,
)
_NUMBERED = re.compile(r"\.(\d+|clone)")
_LETTERS = {"exponential": "e", "exp": "e", "subtract": "d", "subf": "d", "compare": "c", "sort": "s"}
# What local variables are called before they are numbered, as t, t2, t3.
FIRST_LETTERS = frozenset((*_LETTERS.values(), *LOCALS[:-1]))


def identifier(text: str) -> str:
    """Any text as a Python name. This is the one way in which an author's names reach the code."""
    name = "_".join(re.findall(r"[A-Za-z0-9]+", text))[:40] or "unnamed"
    name = f"_{name}" if name[0].isdigit() else name
    return f"{name}_" if keyword.iskeyword(name) else name


def name_of(value: Value, definer: Op | None = None) -> str | None:
    """The name that the author gave to a value, as an identifier. None if a machine made it up."""
    if definer and (_NUMBERED.search(value.name) or value.name.rstrip("_0123456789") == definer.short_name):
        return None  # An argument may be `layers.0`, but results are numbered by XLA and by the builder.
    return _authors(value.name)


@lru_cache(maxsize=4096)
def _authors(name: str) -> str | None:
    stem = _NUMBERED.sub("", name.partition("#")[0]).replace("wide.", "")
    is_machine_made = _MACHINE_MADE.fullmatch(stem) or _MACHINE_MADE.fullmatch(stem.replace("-", "_"))
    return None if is_machine_made or not re.search("[A-Za-z]", stem) else identifier(name)


def letters_for(op: Op) -> str:
    return _LETTERS.get(op.short_name, "") + LOCALS


class VariableNames:
    """The names in one function. Two versions of it share them, so that their lines can be compared."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {*taken}
        self._given: dict[Hashable, str] = {}
        self._counts: dict[str, int] = {}
        # The key of a value that takes another's place, and so its name.
        self.successors: dict[Hashable, Hashable] = {}

    def copy(self) -> "VariableNames":
        names = VariableNames(self._taken)
        names._given, names._counts = dict(self._given), dict(self._counts)
        return names

    def fix(self, variable: Variable, name: str) -> None:
        self._given[variable.key] = name
        self._taken.add(name)

    def reserve(self, names: Iterable[str]) -> None:
        self._taken.update(names)

    def claim(self, variables: Iterable[Variable]) -> None:
        """Gives out the names that the author chose, before a made-up name can take one."""
        for variable in variables:
            if variable.wanted:
                self.of(variable)

    def of(self, variable: Variable) -> str:
        key = self.successors.get(variable.key, variable.key)
        if key not in self._given:
            choices = [variable.wanted] if variable.wanted else list(variable.letters or LOCALS)
            self._given[key] = self._free(choices)
        return self._given[key]

    def _free(self, choices: list[str]) -> str:
        name = next((each for each in choices if each not in self._taken and each not in _RESERVED), None)
        stem = "t" if choices[0] == LOCALS[0] and len(choices) > 1 else choices[0]
        if name is None and stem in _RESERVED:
            name = f"{stem}_"
        while name is None or name in self._taken or name in _RESERVED:
            self._counts[stem] = self._counts.get(stem, 1) + 1
            name = f"{stem}{'_' if stem[-1].isdigit() else ''}{self._counts[stem]}"
        self._taken.add(name)
        return name
