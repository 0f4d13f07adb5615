"""A fault of a pass or a pattern as an MLIR file, whose comments have the commands that show it."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

import numpy as np

from ..checking import Counterexample
from ..ir import Module, Type
from ..ir.dense import write_dense, write_number
from ..ir.types import parse_signature
from ..rewrite.pass_run import PassRun
from .faults import Fault

_LOWERING = (
    "--convert-elementwise-to-linalg --one-shot-bufferize=bufferize-function-boundaries "
    "--convert-linalg-to-loops --convert-vector-to-scf --expand-strided-metadata --lower-affine "
    "--convert-scf-to-cf --arith-expand --convert-vector-to-llvm --convert-math-to-llvm "
    "--convert-math-to-libm --convert-to-llvm --reconcile-unrealized-casts"
)
_LOWERED = {"builtin", "func", "arith", "math", "scf", "cf", "affine", "memref", "tensor", "linalg", "vector"}
_PRINTED = {"i1", "i8", "i16", "i32", "i64", "index", "f32", "f64"}
_MOST_STORES = 256


def mlir_report(fault: Fault, heading: str, name: str) -> str:
    module, run, example = fault.trace.module, fault.pass_run, fault.verdict.counterexample
    text = str(module)
    if example:
        example = replace(example, names=_argument_names(text, example))
    lines = [heading, "", *str(example or fault.verdict.reason).splitlines()]
    if run:
        command = _command(run, module, name)
        lines += "", "To run the pass:", f"  {command}"
        if example and run.command and (driver := _driver(module, example)):
            text = _with_members(module, driver)
            lines += "", "To print what is expected, and what the program gives after the pass:"
            lines += f"  {command} \\", f"    | {_tool(run)} {_LOWERING} \\", f"    | {_runner(run)}"
    elif fault.step and not fault.step.error:
        lines += "", "After the step:", *(f"  {line}" for line in str(fault.step.after).splitlines())
    return "".join(f"// {line}".rstrip() + "\n" for line in lines) + "\n" + text


def _argument_names(text: str, example: Counterexample) -> tuple[str, ...]:
    """What the program's text calls the example's inputs, which the printer may have renamed."""
    header = re.search(rf"func\.func .*@{re.escape(example.function)}\(.*", text)
    names = tuple(re.findall(r"(%[^\s:]+):", header[0])) if header else ()
    return names if len(names) == len(example.inputs) else example.names


def _tool(run: PassRun) -> str:
    """The command that runs the pass. jaxlib's passes are those of stablehlo-opt."""
    program, *flags = run.command or ["stablehlo-opt"]
    return shlex.join([PurePath(program).name, *flags])


def _command(run: PassRun, module: Module, name: str) -> str:
    flags = [name, f"--pass-pipeline=builtin.module({run.pipeline})"]
    if any(op.dialect not in _LOWERED for op in module.walk()):
        flags.append("--allow-unregistered-dialect")
    return f"{_tool(run)} {shlex.join(flags)}"


def _runner(run: PassRun) -> str:
    tool = PurePath(run.command[0]).name
    runner = tool.replace("mlir-opt", "mlir-runner") if tool.startswith("mlir-opt") else "mlir-runner"
    return f"{shlex.quote(runner)} -e report --entry-point-result=void"


def _with_members(module: Module, members: str) -> str:
    program, opening, resources = str(module).partition("\n{-#")
    start, brace, end = program.rpartition("}")
    return f"{start}\n{members}{brace}{end}{opening}{resources}"


def _driver(module: Module, example: Counterexample) -> str | None:
    """A function that calls `@main` and prints the element that differs, if MLIR's runner can run that."""
    signature = module.functions["main"].attributes["function_type"].text
    inputs, results = parse_signature(signature)
    outputs = [(f"%out#{n}", type) for n, type in enumerate(results)]
    outputs += [(f"%in{n}", type) for n, type in enumerate(inputs) if type.kind == "memref"]
    if (
        example.index is None
        or example.result >= len(outputs)
        or any(op.dialect not in _LOWERED for op in module.walk())
        or not all(map(_is_plain, (*inputs, *results)))
    ):
        return None
    lines = [
        line for n, pair in enumerate(zip(inputs, example.inputs, strict=True)) for line in _input(n, *pair)
    ]
    given = ", ".join(f"%in{n}" for n in range(len(inputs)))
    named = f"%out:{len(results)} = " if results else ""
    lines.append(f"{named}func.call @main({given}) : {signature}")
    value, type = outputs[example.result]
    lines += _printing(value, type, example.index)
    expected = np.asarray(example.before[example.result])[example.index]
    shown, format = (int(expected), "%lld") if type.element[0] == "i" else (expected, "%.9g")
    words = f"expected: {shown!s}\\0Agot:      {format}\\0A\\00"
    body = "".join(f"    {line}\n" for line in (*lines, "return"))
    return (
        "  // What follows only calls @main and prints.\n"
        f'  llvm.mlir.global private constant @words("{words}")\n'
        "  llvm.func @printf(!llvm.ptr, ...) -> i32\n"
        f"  func.func @report() {{\n{body}  }}\n"
    )


def _is_plain(type: Type) -> bool:
    is_small = type.kind != "memref" or (type.is_static and type.size <= _MOST_STORES)
    return type.element in _PRINTED and type.is_static and not type.layout and is_small


def _input(number: int, type: Type, given: object) -> Iterator[str]:
    name, array = f"%in{number}", np.asarray(given)
    if type.kind == "memref":
        tensor = f"tensor{type.text.removeprefix('memref')}"
        yield f"{name}_values = arith.constant {write_dense(array, type).rpartition(' : ')[0]} : {tensor}"
        yield f"{name} = memref.alloc() : {type}"
        into = f"{name}_values in writable {name} : ({tensor}, {type}) -> ()"
        yield f"bufferization.materialize_in_destination {into}"
    elif type.is_shaped:
        yield f"{name} = arith.constant {write_dense(array, type)}"
    elif type.text == "i1":
        yield f"{name} = arith.constant {write_number(array)}"
    else:
        yield f"{name} = arith.constant {write_number(array)} : {type}"


def _printing(value: str, type: Type, index: tuple[int, ...]) -> Iterator[str]:
    element = type.element
    if type.is_shaped:
        yield from (f"%at{axis} = arith.constant {place} : index" for axis, place in enumerate(index))
        at = f"{value}[{', '.join(f'%at{axis}' for axis in range(len(index)))}]"
        reading = {"tensor": "tensor.extract", "memref": "memref.load", "vector": "vector.extract"}[type.kind]
        source = f"{element} from {type}" if type.kind == "vector" else type.text
        yield f"%got = {reading} {at} : {source}"
        value = "%got"
    wide = "i64" if element[0] == "i" else "f64"
    if element != wide:
        widening = {"i1": "extui", "index": "index_cast", "f32": "extf"}.get(element, "extsi")
        yield f"%wide = arith.{widening} {value} : {element} to {wide}"
        value = "%wide"
    yield "%words = llvm.mlir.addressof @words : !llvm.ptr"
    kind = "vararg(!llvm.func<i32 (ptr, ...)>)"
    yield f"%count = llvm.call @printf(%words, {value}) {kind} : (!llvm.ptr, {wide}) -> i32"
