"""Writes a function, and another that calls it on constants and prints all that it gives."""

import itertools
from dataclasses import dataclass

import numpy as np

from hlo_viz.ir import Attribute, parse_type, tensor

PRINTERS = "\n".join(
    f"func.func private @printMemref{element.upper()}(memref<*x{element}>)"
    for element in ("f32", "f64", "i32", "i64")
)


def shaped(kind, shape, element):
    return f"{kind}<{''.join(f'{size}x' for size in shape)}{element}>"


def listed(items):
    return ", ".join(map(str, items))


def affine_map(rank, results):
    return f"affine_map<({listed(f'd{axis}' for axis in range(rank))}) -> ({listed(results)})>"


def projection(rank, axes):
    return affine_map(rank, [f"d{axis}" for axis in axes])


@dataclass(frozen=True)
class Named:
    name: str
    type: str

    def __str__(self):
        return self.name


class Case:
    def __init__(self, name, seed):
        self.name, self.rng = name, np.random.default_rng(seed)
        self.lines, self.inputs, self.outputs = [], {}, []
        self._numbers = itertools.count()

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def number(self, least, most):
        return int(self.rng.integers(least, most + 1))

    def shape(self, rank, least=1, most=4):
        return [self.number(least, most) for _ in range(rank)]

    def order(self, count):
        return self.rng.permutation(count).tolist()

    def fresh(self, type):
        return Named(f"%v{next(self._numbers)}", type)

    def input(self, type, numbers=None, between=(-8, 8)):
        """A new argument. Floats are quarters, so that their sums and short products are exact."""
        parsed = parse_type(type)
        if numbers is None:
            least, most = (0, 1) if parsed.element == "i1" else between
            parts = 4 if parsed.element.startswith("f") else 1
            numbers = self.rng.integers(least * parts, most * parts, parsed.shape, endpoint=True)
            numbers = numbers / parts if parts > 1 else numbers
        self.inputs[value := self.fresh(type)] = numbers
        return value

    def index(self, number):
        return self.input("index", number)

    def add(self, *lines):
        self.lines += lines

    def op(self, text, type):
        self.add(f"{(value := self.fresh(type))} = {text}")
        return value

    def generic(self, name, operands, type, attributes=""):
        types = listed(operand.type for operand in operands)
        return self.op(f'"{name}"({listed(operands)}) {{{attributes}}} : ({types}) -> {type}', type)

    def give(self, *values):
        self.outputs += values

    def __str__(self):
        arguments = listed(f"{value}: {value.type}" for value in self.inputs)
        taken, given = (listed(value.type for value in values) for values in (self.inputs, self.outputs))
        declared, lines = [], []
        for value, numbers in self.inputs.items():
            type, symbol = parse_type(value.type), f"@{self.name}_{value.name[1:]}"
            if type.kind == "memref":
                text = Attribute.constant(numbers, tensor(type.shape, type.element)).text.rpartition(" : ")[0]
                declared.append(f'memref.global "private" {symbol} : {type} = {text}')
                lines.append(f"{value} = memref.get_global {symbol} : {type}")
            else:
                lines.append(f"{value} = arith.constant {Attribute.constant(numbers, type)}")
        results = [Named(f"%r{place}", value.type) for place, value in enumerate(self.outputs)]
        call = f"func.call @{self.name}({listed(self.inputs)}) : ({taken}) -> ({given})"
        lines.append(f"{listed(results)} = {call}" if results else call)
        for value in (*results, *(value for value in self.inputs if value.type.startswith("memref"))):
            lines += _printing(value)
        returned = f"return {listed(self.outputs)} : {given}" if results else "return"
        function = [f"func.func @{self.name}({arguments}) -> ({given}) {{", *self.lines, returned, "}"]
        start = [f"func.func @run_{self.name}() {{", "%zero = arith.constant 0 : index"]
        return "\n".join([*declared, *function, *start, *lines, "return", "}"])


def _printing(value):
    """Lines that print a value. MLIR's runner library prints only buffers of wide elements."""
    type, lines = parse_type(value.type), []

    def convert(template, new):
        nonlocal value, type
        name = f"{value}_"
        lines.append(f"{name} = {template.format(value)} : {type} to {new}")
        value, type = name, parse_type(str(new))

    if type.kind == "scalar":
        convert("vector.broadcast {}", shaped("vector", [1], type.element))
    if type.kind == "vector" and type.rank != 1:
        convert("vector.shape_cast {}", type.with_shape([type.size]))
    if type.element not in ("f32", "f64", "i32", "i64"):
        widen = {"index": "index_cast", "i1": "extui", "f16": "extf"}.get(type.element, "extsi")
        convert(f"arith.{widen} {{}}", type.with_element("f32" if widen == "extf" else "i64"))
    buffer = shaped("memref", ["?" if size is None else size for size in type.shape], type.element)
    if type.kind == "vector":
        lines.append(f"{value}_ = memref.alloca() : {buffer}")
        lines.append(f"vector.store {value}, {value}_[%zero] : {buffer}, {type}")
        value, type = f"{value}_", parse_type(buffer)
    if type.kind == "tensor":
        convert("bufferization.to_buffer {} read_only", buffer)
    convert("memref.cast {}", f"memref<*x{type.element}>")
    return [*lines, f"func.call @printMemref{type.element.upper()}({value}) : ({type}) -> ()"]
