"""The numbers of the constants in a serialized HloProto, straight from its wire format."""

from collections.abc import Collection, Iterator
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The numbers of the fields, in XLA's hlo.proto and xla_data.proto.
_MODULE, _COMPUTATIONS, _INSTRUCTIONS = 1, 3, 2
_NAME, _LITERAL = 1, 8
_SHAPE, _TUPLE_LITERALS = 1, 10
_DIMENSIONS, _LAYOUT, _MINOR_TO_MAJOR = 3, 5, 1
# The fields of a literal that hold varints, with the bytes of an element. All others hold its bytes.
_VARINT_WIDTHS = {4: 4, 5: 8, 6: 4, 7: 8}
_FIXED_WIDTHS = {1: 8, 5: 4}
_VARINT, _LENGTH_DELIMITED = 0, 2
_BYTES_AT_ONCE = 1 << 20


def is_whole(start: bytes, size: int) -> bool:
    """Whether a file of `size` bytes, which begins with `start`, holds all of its module."""
    try:
        length, at = _varint(memoryview(start), 1)
    except IndexError:
        return False
    return at + length <= size


def literals(proto: memoryview, names: Collection[str]) -> Iterator[tuple[str, list[memoryview]]]:
    """For each constant with one of these names, the LiteralProto of each array that it holds."""
    wanted = {name.encode() for name in names}
    for computation in _fields(_field(proto, _MODULE), _COMPUTATIONS):
        for instruction in _fields(computation, _INSTRUCTIONS):
            if (name := bytes(_field(instruction, _NAME))) in wanted:
                yield name.decode(), list(_arrays(_field(instruction, _LITERAL)))


def row_major_bytes(literal: memoryview) -> bytes:
    """A literal's elements in row-major order. Empty if it does not give each one whole bytes."""
    shape = _field(literal, _SHAPE)
    dimensions = _varints(_field(shape, _DIMENSIONS)).tolist()
    major_first = _varints(_field(_field(shape, _LAYOUT), _MINOR_TO_MAJOR)).tolist()[::-1]
    number, data = next((each for each in _parts(literal) if each[0] != _SHAPE), (0, memoryview(b"")))
    if number in _VARINT_WIDTHS:
        data = _varints(data, f"<u{_VARINT_WIDTHS[number]}").view("u1").data
    if not data or len(data) % prod(dimensions):
        return b""
    elements = np.frombuffer(data, f"V{len(data) // prod(dimensions)}")
    in_memory = elements.reshape([dimensions[axis] for axis in major_first])
    return in_memory.transpose(np.argsort(major_first).tolist()).tobytes()


def _arrays(literal: memoryview) -> Iterator[memoryview]:
    elements = list(_fields(literal, _TUPLE_LITERALS))
    for element in elements:
        yield from _arrays(element)
    if not elements:
        yield literal


def _field(message: memoryview, number: int) -> memoryview:
    return next(_fields(message, number), memoryview(b""))


def _fields(message: memoryview, number: int) -> Iterator[memoryview]:
    return (content for found, content in _parts(message) if found == number)


def _parts(message: memoryview) -> Iterator[tuple[int, memoryview]]:
    """The fields that have a length, with their numbers."""
    at = 0
    while at < len(message):
        tag, at = _varint(message, at)
        number, kind = divmod(tag, 8)
        if kind == _LENGTH_DELIMITED:
            length, at = _varint(message, at)
            yield number, message[at : at + length]
            at += length
        elif kind == _VARINT:
            _, at = _varint(message, at)
        else:
            at += _FIXED_WIDTHS[kind]


def _varint(data: memoryview, at: int) -> tuple[int, int]:
    """The number at `at`, which takes seven bits of each byte, and where it ends."""
    number = shift = 0
    while data[at] & 0x80:
        number |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
    return number | data[at] << shift, at + 1


def _varints(data: memoryview, dtype: str = "<u8") -> NDArray[Any]:
    """All the numbers of a packed field. A negative one comes as its two's complement."""
    rest, parts = np.frombuffer(data, "u1"), [np.empty(0, dtype)]
    while rest.size:
        ends = np.flatnonzero(rest[:_BYTES_AT_ONCE] < 0x80) + 1
        lengths = np.diff(ends, prepend=0)
        starts, (chunk, rest) = ends - lengths, np.split(rest, ends[-1:])
        shifts = 7 * (np.arange(chunk.size) - np.repeat(starts, lengths)).astype("u8")
        parts.append(np.bitwise_or.reduceat((chunk & 0x7F).astype("u8") << shifts, starts).astype(dtype))
    return np.concatenate(parts)
