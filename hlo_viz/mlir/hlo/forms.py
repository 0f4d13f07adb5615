"""Has XLA convert each distinct form of instruction once, as a computation that holds it alone."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import starmap
from typing import NamedTuple

from ...errors import HloVizError
from ...ir import Block, Op, Value
from ...ir.syntax import shorten
from ..reading.converting import hlo_to_generic
from ..reading.lifting import lift
from ..reading.naming import ParsedText
from ..worker import WorkerLost
from .meshes import with_groups_listed
from .structure import STRUCTURAL
from .syntax import ELIDED, Computation, HloText, Shape, array_literals, shape_text
from .tuples import leaves, look_up

# MLIR has one op for the start and the end of these, which an instruction alone does not give.
_ASYNCHRONOUS = ("-start", "-update", "-done", "send", "recv")
_CRASH = "it crashes jaxlib's converter"
_NOISE = re.compile(r'^[A-Z_]+: |^loc\(".*?"\): |\bform\d+\.')


class Signature(NamedTuple):
    """The shapes of a computation that an instruction calls, under the attribute `key`."""

    key: str
    parameters: tuple[Shape, ...]
    result: Shape


class Form(NamedTuple):
    """An instruction without its names. With the opcode "parameter", it stands for a shape's type."""

    opcode: str
    shape: Shape
    operands: tuple[Shape, ...] = ()
    literal: str = "0"
    attributes: tuple[tuple[str, str], ...] = ()
    callees: tuple[Signature, ...] = ()


def forms_of(computation: Computation, hlo: HloText, filename: str) -> dict[str, Form]:
    """The form of each instruction that XLA is to convert, by the instruction's name."""
    shapes: dict[str, Shape] = {}
    forms = {}
    for each in computation.instructions:
        try:
            operands = tuple([look_up(shapes, name) for name in each.operands])
            callees = [(key, hlo.computations[name]) for key, name in each.callees]
        except (LookupError, ValueError) as error:
            raise HloVizError(f"{filename}: %{each.name} uses {error}, which is not defined") from None
        shapes[each.name] = each.shape
        is_elided = each.literal.startswith(ELIDED)
        if not (each.opcode in STRUCTURAL or each.opcode.endswith(_ASYNCHRONOUS) or is_elided):
            # What a custom call calls stays a function.
            regions = tuple(starmap(_signature, callees)) if callees and each.opcode != "custom-call" else ()
            forms[each.name] = Form(each.opcode, each.shape, operands, each.literal, each.attributes, regions)
    return forms


def _signature(key: str, callee: Computation) -> Signature:
    return Signature(key, tuple(parameter.shape for parameter in callee.parameters), callee.root.shape)


def convert_forms(forms: Sequence[Form]) -> dict[Form, Block | str]:
    """For each form, a block from its operands to its results, with all tuples spread out. Or why not."""
    try:
        return _convert_together(forms)
    except HloVizError:
        pass
    # Few opcodes fail, and each crash costs a new process, so the others get out of the way first.
    by_opcode = defaultdict(list)
    for form in forms:
        by_opcode[form.opcode].append(form)
    return {form: block for alike in by_opcode.values() for form, block in _convert_some(alike).items()}


def _convert_some(forms: Sequence[Form]) -> dict[Form, Block | str]:
    try:
        return _convert_together(forms)
    except HloVizError as error:
        if len(forms) == 1:
            return {forms[0]: _reason(error)}
        if isinstance(error, WorkerLost):
            return _convert_one_by_one(forms)
    return _convert_some(forms[: len(forms) // 2]) | _convert_some(forms[len(forms) // 2 :])


def _convert_one_by_one(forms: Sequence[Form]) -> dict[Form, Block | str]:
    """Converts each form alone, but skips one that differs only in shapes from one that crashed."""
    converted: dict[Form, Block | str] = dict.fromkeys(forms, _CRASH)
    fatal = set()
    for form in forms:
        kind = form.attributes or form
        if kind not in fatal:
            try:
                converted |= _convert_together([form])
            except HloVizError as error:
                converted[form] = _reason(error)
                if isinstance(error, WorkerLost):
                    fatal.add(kind)
    return converted


def _reason(error: HloVizError) -> str:
    """Why a form was not converted, in words that never vary, or else two dumps would seem to differ."""
    if isinstance(error, WorkerLost):
        return _CRASH
    if "mhlo.unknown" in str(error):
        return "jaxlib has no op for it"
    said = str(error).partition("error: ")[2] or str(error)
    return shorten(_NOISE.sub("", said.strip().partition("\n")[0]), 200)


def _convert_together(forms: Sequence[Form]) -> dict[Form, Block | str]:
    if not forms:
        return {}
    text = "".join(_computations(form, f"form{number}") for number, form in enumerate(forms))
    generic = hlo_to_generic(f"HloModule forms\n{text}ENTRY main {{\nROOT nothing = () tuple()\n}}\n")
    functions = lift(generic, ParsedText("", ""))[0].functions
    return {form: _untupled(functions[f"form{n}"].regions[0].block) for n, form in enumerate(forms)}


def _computations(form: Form, name: str) -> str:
    """The HLO text of a form. Each callee is a stub, whose place the real one takes later."""
    if form.opcode == "constant" and not isinstance(form.shape, str):
        return _tuple_of_constants(form, name)
    stubs = [
        _computation(
            f"{name}.{key}", parameters, f'{shape_text(result)} custom-call(), custom_call_target="stub"'
        )
        for key, parameters, result in form.callees
    ]
    inside = ", ".join(f"{name}.p{number}" for number in range(len(form.operands))) or form.literal
    attributes = (*form.attributes, *((callee.key, f"{name}.{callee.key}") for callee in form.callees))
    listed = with_groups_listed("".join(f", {key}={value}" for key, value in attributes))
    root = f"{shape_text(form.shape)} {form.opcode}({inside}){listed}"
    # The converter can't return an empty tuple that a call made.
    if not leaves(form.shape):
        root += f"\n{name}.nothing = () tuple()"
    return "".join(stubs) + _computation(name, form.operands, root)


def _tuple_of_constants(form: Form, name: str) -> str:
    """The HLO text of a constant tuple, one array at a time, as the converter needs it."""
    arrays = list(array_literals(form.shape, form.literal))
    lines = [f"{name}.c{n} = {shape} constant({literal})\n" for n, (shape, literal) in enumerate(arrays)]
    parts = ", ".join(f"{name}.c{n}" for n in range(len(arrays)))
    return f"{name} {{\n{''.join(lines)}{name}.root = {shape_text(leaves(form.shape))} tuple({parts})\n}}\n"


def _computation(name: str, parameters: Iterable[Shape], root: str) -> str:
    """The HLO text of a computation whose last instruction is `root`."""
    lines = [f"{name}.p{n} = {shape_text(shape)} parameter({n})\n" for n, shape in enumerate(parameters)]
    return f"{name} {{\n{''.join(lines)}{name}.root = {root}\n}}\n"


def _untupled(block: Block) -> Block:
    """The block with a result for each element of a custom call's tuple, as JAX would have written it."""
    if len(block.ops) < 3:
        return block
    call, *elements, end = block.ops
    is_spread = all(op.short_name == "get_tuple_element" and op.operands == call.results for op in elements)
    if call.short_name != "custom_call" or not is_spread:
        return block
    attributes = {name: value for name, value in call.attributes.items() if name != "xla_shape"}
    results: tuple[Value, ...] = end.operands
    ops: tuple[Op, ...] = (replace(call, results=results, attributes=attributes), end)
    return replace(block, ops=ops)
