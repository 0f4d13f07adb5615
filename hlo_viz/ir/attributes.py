"""Attributes: kept as MLIR's text, so nothing is lost, and read as Python values on demand."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import HloVizError
from .dense import read_dense, read_numbers, read_raw, write_dense, write_number
from .syntax import STRING, end_of_group, quote, quote_name, shorten, split_items, unquote
from .types import Type, element_name, parse_type, tensor

_ENTRY = re.compile(rf"({STRING}|[^\s=]+)\s*(?:=\s*(.+))?", re.S)
_NUMBER = re.compile(r"(-?\d[\w.+-]*)(?: : (\w+))?")
_INTEGER_TYPE = re.compile(r"[su]?i\d+")
_STRING = re.compile(STRING)
_ENUM = re.compile(r'#\w+<"?\w+ (\w+)"?>|#[\w.]+<(\w+)>')
_STRUCT = re.compile(r"#[\w.]+<(\s*\w+ = .*|)>", re.S)


@dataclass(frozen=True)
class Attribute:
    """One attribute, such as `Attribute("array<i64: 1, 0>")`.

    `blob` holds the numbers of a `dense_resource`, if its program came with them.
    """

    text: str
    blob: bytes | None = field(default=None, repr=False, kw_only=True)

    def __str__(self) -> str:
        return self.text

    @cached_property
    def value(self) -> Any:
        """A bool, number, string, tuple, dict or read-only array. An enum gives its case.

        A kind of attribute that has no Python form gives its text.
        """
        try:
            if self.blob is not None:
                return read_raw(self.blob, _type_after(self.text, "dense_resource"))
            return _read(self.text.strip())
        except (ValueError, OverflowError, RecursionError) as error:
            raise HloVizError(f"can't read the attribute {shorten(self.text)}: {error}") from None

    @property
    def is_elided(self) -> bool:
        """Whether this is a constant whose numbers were left out of its program."""
        return self.blob is None and self.text.startswith("dense_resource<")

    @property
    def length(self) -> int:
        """About how many characters it takes with its numbers written out."""
        return len(self.text) + 2 * len(self.blob or b"")

    @staticmethod
    def of(value: object) -> Attribute:
        """The builtin attribute for a Python value."""
        return value if isinstance(value, Attribute) else Attribute(_write(value))

    @staticmethod
    def constant(value: ArrayLike, type: Type) -> Attribute:
        """`value` as a constant of `type`. One number fills a whole tensor or vector."""
        array = np.asarray(value).astype(type.dtype)
        if type.is_shaped:
            return Attribute(
                write_dense(np.broadcast_to(array, type.static_dims) if array.ndim else array, type)
            )
        return Attribute(write_number(array) + ("" if type.text == "i1" else f" : {type}"))


def read_entries(body: str) -> Iterator[tuple[str, Attribute]]:
    """The entries of a dictionary's text, given without its braces."""
    for item in split_items(body):
        entry = _ENTRY.fullmatch(item)
        if not entry:
            raise HloVizError(f"expected `name = value`, but found {shorten(item)!r}")
        yield unquote(entry[1]), Attribute(entry[2] or "unit")


def write_entries(entries: Mapping[str, Attribute]) -> str:
    return "{" + ", ".join(f"{quote_name(name)} = {entry.text}" for name, entry in entries.items()) + "}"


def _type_after(text: str, keyword: str) -> Type:
    return parse_type(text[end_of_group(text, len(keyword)) :].lstrip(" :"))


def _read(text: str) -> Any:
    if text in ("true", "false", "unit"):
        return text != "false"
    if text.startswith("dense<"):
        end = end_of_group(text, len("dense"))
        return read_dense(text[len("dense<") : end - 1], parse_type(text[end:].lstrip(" :")))
    if text.startswith("dense_resource<"):
        raise HloVizError(
            f"the values of {shorten(text)} were elided from the op's text; to run the program, "
            "print it with its constants in full, as dense<...>"
        )
    if text.startswith("array<"):
        element, _, items = text[len("array<") : -1].partition(":")
        return tuple(read_numbers(split_items(items), parse_type(element).dtype).tolist())
    if text.startswith("["):
        if not text.endswith("]"):
            raise ValueError("its [ is never closed")
        return tuple(_read(item) for item in split_items(text[1:-1]))
    if text.startswith("{"):
        return {name: _read(entry.text) for name, entry in read_entries(text[1:-1])}
    if text.startswith("@"):
        return unquote(text[1:])
    if string := _STRING.match(text):
        return unquote(string[0])
    if number := _NUMBER.fullmatch(text):
        type = parse_type(number[2] or ("f64" if "." in number[1] else "i64"))
        if type.has_dtype:
            return read_numbers([number[1]], type.dtype).item()
        return int(number[1], 0) if _INTEGER_TYPE.fullmatch(type.text) else text
    if enum := _ENUM.fullmatch(text):
        return enum[1] or enum[2]
    if struct := _STRUCT.fullmatch(text):
        return {name: _read(entry.text) for name, entry in read_entries(struct[1])}
    return text


def _write(value: object) -> str:
    match value:
        case Attribute() | Type():
            return value.text
        case bool():
            return "true" if value else "false"
        case str():
            return quote(value)
        case int():
            return f"{value} : i64"
        case float():
            return f"{write_number(np.array(value))} : f64"
        case np.generic():
            return Attribute.constant(value, parse_type(element_name(value.dtype))).text
        case np.ndarray():
            return write_dense(value, tensor(value.shape, element_name(value.dtype)))
        case list() | tuple() | range():
            return "[" + ", ".join(str(item) if type(item) is int else _write(item) for item in value) + "]"
        case dict():
            return write_entries({name: Attribute.of(entry) for name, entry in value.items()})
    raise HloVizError(f"a {type(value).__name__} can't be an attribute: {shorten(repr(value))}")
