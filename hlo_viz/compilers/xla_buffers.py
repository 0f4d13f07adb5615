"""Reads the buffer assignment that XLA dumps beside its last program."""

import re
from dataclasses import replace
from pathlib import Path

from ..ir import Module
from ..ir.buffers import Buffers, Place, outline_of

_LAST = re.compile(r"(.*after_optimizations)\.(?:txt|hlo\.pb(?:\.gz)?)")
_ALLOCATION = re.compile(r"allocation (\d+): (?:0x\w+, )?size (\d+)(.*)")
_PARAMETER = re.compile(r"parameter (\d+),.* at ShapeIndex \{([\d,]*)\}")
# One that is a tuple holds only pointers.
_ARRAY = re.compile(r" value: <\d+ ([^\s{]+)(?:\{(\d*)\})? [^>]*> \(size=\d+,offset=(\d+)\): \w")


def assignment_beside(dump: Path) -> Path | None:
    found = _LAST.fullmatch(dump.name)
    file = dump.with_name(f"{found[1]}-buffer-assignment.txt") if found else None
    return file if file and file.is_file() else None


def with_buffers(module: Module, assignment: Path | None) -> Module:
    """The module with the buffers that the file `assignment` gives it.

    The module must be as it was read, with XLA's own names. A file that was cut short adds nothing.
    """
    try:
        text = assignment.read_text(encoding="utf-8", errors="replace") if assignment else ""
    except OSError:
        return module
    if not text.endswith("\n") or not _ALLOCATION.search(text):
        return module
    reserved, number, is_counted = 0, 0, False
    parameters: dict[tuple[int, ...], Place] = {}
    places: dict[str, Place] = {}
    for line in text.splitlines():
        if allocation := _ALLOCATION.match(line):
            number, is_counted = int(allocation[1]), not re.search("constant|thread-local", allocation[3])
            if is_counted:
                reserved += int(allocation[2])
            if (parameter := _PARAMETER.search(allocation[3])) and "shape |(" not in allocation[3]:
                index = map(int, filter(None, (parameter[1], *parameter[2].split(","))))
                parameters[tuple(index)] = Place(number, 0)
        elif is_counted and (array := _ARRAY.match(line)):
            places[f"{array[1]}#{array[2] or 0}"] = Place(number, int(array[3]))
    results = {
        (ordinal, index): place
        for ordinal, op in enumerate(module.walk())
        for index, value in enumerate(op.results)
        if (place := places.get(value.name if "#" in value.name else f"{value.name}#0"))
    }
    names = (value.name for value in module.functions["main"].regions[0].block.arguments)
    arguments = dict(zip(names, (parameters[index] for index in sorted(parameters)), strict=False))
    return replace(module, buffers=Buffers(reserved, arguments, results, outline_of(module.op)))
