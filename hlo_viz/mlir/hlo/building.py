"""Puts a module together from HLO text. Tuples are spread out, and a called computation becomes a region."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import Any

from ...errors import HloVizError, LimitError
from ...ir import MAX_NESTING, Attribute, Block, Module, Op, Region, Type, Value
from ...ir.collector import collector_paused
from ...ir.nodes import NO_ATTRIBUTES
from ...ir.syntax import shorten
from ...ir.types import signature_text
from ..naming import Names, Source
from .forms import Form, Signature, convert_forms
from .sources import Sources, fields
from .syntax import Computation, HloText, Instruction, Parser, Shape, arrays_in

# A value, or a tuple of trees, in the form of an instruction's shape.
Tree = Any

_STRUCTURAL = {"parameter", "tuple", "get-tuple-element", "fusion", "while", "conditional", "call"}
# MLIR has these only as one op with a bundle type, which an instruction alone does not give.
_ASYNCHRONOUS = ("-start", "-update", "-done")
_NOT_IN_MLIR = re.compile("unimplemented|unsupported|not supported", re.I)
_TRIP_COUNT = re.compile(r"known_trip_count\W+n\W+(\d+)")
_NUMBERED = re.compile(r"(\.\d+|\.clone)+$")
_FUSION_KINDS = ("kLoop", "kInput", "kOutput", "kCustom")
_ELIDED = "{...}"


class HloReader:
    """Reads a series of texts, and converts no form of instruction twice.

    An instruction that jaxlib can't convert becomes an op such as `xla.copy_start`. If the reader
    `is_strict`, one that jaxlib finds wrong is an error.
    """

    def __init__(self, is_strict: bool = False) -> None:
        self.is_strict = is_strict
        self.parser, self.sources = Parser(), Sources("")
        self.converted: dict[Form, Block | HloVizError] = {}

    def read(self, text: str, filename: str) -> Module:
        try:
            with collector_paused():
                hlo = self.parser.parse(text, filename)
                if hlo.preamble != self.sources.preamble:
                    self.sources = Sources(hlo.preamble)
                return _Builder(self, hlo, filename).module()
        except RecursionError:
            raise LimitError(f"{filename}: its tuples or computations nest too deeply") from None


def _element(tree: Tree, path: str) -> Tree:
    for index in path.split("#"):
        if not isinstance(tree, tuple):
            raise IndexError(index)
        tree = tree[int(index)]
    return tree


def _look_up(known: dict[str, Tree], name: str) -> Tree:
    if name in known:
        return known[name]
    whole, _, path = name.partition("#")
    return _element(known[whole], path)


def _leaves(tree: Tree) -> tuple[Value, ...]:
    if not isinstance(tree, tuple):
        return (tree,)
    return tuple(
        [leaf for branch in tree for leaf in (_leaves(branch) if type(branch) is tuple else (branch,))]
    )


def _as_tree(shape: Shape, values: Iterator[Value]) -> Tree:
    return next(values) if isinstance(shape, str) else tuple(_as_tree(each, values) for each in shape)


def _with_region(instruction: Instruction) -> bool:
    return instruction.opcode != "custom-call"


class _Builder:
    def __init__(self, reader: HloReader, hlo: HloText, filename: str) -> None:
        self.reader, self.hlo, self.filename = reader, hlo, filename
        self.ids = count(1)
        self.names = Names()
        self.depth = 0
        self.is_scalar = False
        self.called: dict[str, None] = {}
        self.forms = {name: self._forms(each) for name, each in hlo.computations.items()}
        shapes = {
            each.shape for computation in hlo.computations.values() for each in computation.instructions
        }
        arrays = {array: Form("parameter", array.partition("{")[0]) for s in shapes for array in arrays_in(s)}
        wanted = {form for forms in self.forms.values() for form in forms if form} | set(arrays.values())
        reader.converted |= convert_forms(list(wanted - reader.converted.keys()))
        self.types = {array: self._type(form) for array, form in arrays.items()}

    def _error(self, instruction: Instruction, problem: object) -> HloVizError:
        return HloVizError(f"{self.filename}: %{instruction.name} {problem}")

    def _type(self, form: Form) -> Type:
        block = self.reader.converted[form]
        if isinstance(block, HloVizError):
            raise HloVizError(
                f"{self.filename}: jaxlib can't read the shape {shorten(str(form.shape))}: {block}"
            )
        return block.arguments[0].type

    def _forms(self, computation: Computation) -> list[Form | None]:
        shapes: dict[str, Shape] = {}
        forms: list[Form | None] = []
        for each in computation.instructions:
            try:
                operands = tuple([_look_up(shapes, name) for name in each.operands])
                callees = [(key, self.hlo.computations[name]) for key, name in each.callees]
            except (LookupError, ValueError) as error:
                raise self._error(each, f"uses {error}, which is not defined") from None
            shapes[each.name] = each.shape
            if each.opcode in _STRUCTURAL or each.opcode.endswith(_ASYNCHRONOUS) or each.literal == _ELIDED:
                forms.append(None)
                continue
            signatures = (
                tuple(
                    Signature(key, tuple(p.shape for p in callee.parameters), callee.root.shape)
                    for key, callee in callees
                    if _with_region(each)
                )
                if callees
                else ()
            )
            forms.append(Form(each.opcode, each.shape, operands, each.literal, each.attributes, signatures))
        return forms

    def module(self) -> Module:
        functions = {"": self._function(self.hlo.entry)}
        while pending := [name for name in self.called if name not in functions]:
            functions |= {name: self._function(self.hlo.computations[name]) for name in pending}
        body = Region((Block(next(self.ids), (), tuple(functions.values())),))
        attributes = {"sym_name": Attribute.of(self.hlo.name)} if self.hlo.name else {}
        root = Op(0, "builtin.module", (), (), attributes, (body,), (), frozenset(attributes))
        return Module(root, next(self.ids))

    def _function(self, computation: Computation) -> Op:
        self.names = Names()
        is_entry = computation is self.hlo.entry
        arguments = [
            self._values(p.shape, (is_entry and _python_name(p)) or p.name) for p in computation.parameters
        ]
        block = self._block(computation, arguments, "func.return")
        types = ([value.type for value in values] for values in (block.arguments, block.terminator.operands))
        attributes = {
            "function_type": Attribute(signature_text(*types)),
            "sym_name": Attribute.of("main") if is_entry else Attribute.of(self._symbol(computation.name)),
        }
        shardings = [
            p.attribute("sharding") * isinstance(p.shape, str)
            for p in computation.parameters
            for _ in arrays_in(p.shape)
        ]
        if any(shardings):
            each = (f"{{mhlo.sharding = {Attribute.of(text)}}}" if text else "{}" for text in shardings)
            attributes["arg_attrs"] = Attribute(f"[{', '.join(each)}]")
        if not is_entry:
            attributes["sym_visibility"] = Attribute.of("private")
        return Op(
            next(self.ids), "func.func", (), (), attributes, (Region((block,)),), (), frozenset(attributes)
        )

    def _symbol(self, name: str) -> str:
        return "main.called" if name == "main" else name

    def _reference(self, name: str) -> str:
        self.called[name] = None
        return (
            f"@{Attribute.of(self._symbol(name))}"
            if not re.fullmatch(r"[A-Za-z_][\w.]*", name)
            else f"@{self._symbol(name)}"
        )

    def _values(self, shape: Shape, name: str) -> Tree:
        # Many ops share one reducer, so XLA's name for a value in it would not tell which op's it is.
        name = self.names.unique(_NUMBERED.sub("", name) if self.is_scalar else name)
        if isinstance(shape, str):
            return Value(next(self.ids), self.types[shape], name)
        arrays = enumerate(arrays_in(shape))
        return _as_tree(shape, (Value(next(self.ids), self.types[a], f"{name}.{n}") for n, a in arrays))

    def _results(self, instruction: Instruction, types: Sequence[Type] | None = None) -> tuple[Value, ...]:
        name = self.names.unique(_NUMBERED.sub("", instruction.name) if self.is_scalar else instruction.name)
        types = [self.types[array] for array in arrays_in(instruction.shape)] if types is None else types
        if len(types) == 1:
            return (Value(next(self.ids), types[0], name),)
        return tuple(Value(next(self.ids), type, f"{name}#{n}") for n, type in enumerate(types))

    def _block(
        self, computation: Computation, given: Sequence[Tree], end: str, captures: bool = False
    ) -> Block:
        """`given` are its parameters' values: the block's arguments, or values that it `captures`."""
        if self.depth >= MAX_NESTING - 2:
            raise LimitError(f"{self.filename}: computations nest deeper than the limit of {MAX_NESTING}")
        self.depth += 1
        known = {parameter.name: tree for parameter, tree in zip(computation.parameters, given, strict=True)}
        ops: list[Op] = []
        for each, form in zip(computation.instructions, self.forms[computation.name], strict=True):
            if each.opcode == "parameter":
                continue
            try:
                operands = tuple([_look_up(known, name) for name in each.operands])
                if each.opcode == "tuple":
                    known[each.name] = operands
                elif each.opcode == "get-tuple-element":
                    known[each.name] = _element(operands[0], each.attribute("index"))
                else:
                    results = self._add(each, form, operands, ops)
                    known[each.name] = _as_tree(each.shape, iter(results))
            except (LookupError, ValueError, StopIteration, RuntimeError) as error:
                if isinstance(error, RecursionError):
                    raise
                raise self._error(each, "does not fit its operands or what it calls") from None
        ops.append(Op(next(self.ids), end, _leaves(known[computation.root.name])))
        self.depth -= 1
        return Block(next(self.ids), () if captures else _leaves(tuple(given)), tuple(ops))

    def _region(self, name: str, end: str = "stablehlo.return", is_scalar: bool = False) -> Region:
        computation, was_scalar = self.hlo.computations[name], self.is_scalar
        self.is_scalar = was_scalar or is_scalar
        block = self._block(computation, [self._values(p.shape, p.name) for p in computation.parameters], end)
        self.is_scalar = was_scalar
        return Region((block,))

    def _add(self, each: Instruction, form: Form | None, trees: Tree, ops: list[Op]) -> Sequence[Value]:
        """Appends the instruction's ops, and returns its results."""
        converted = self.reader.converted[form] if form else None
        if isinstance(converted, Block):
            return self._add_converted(each, converted, _leaves(trees), ops)
        if converted and self.reader.is_strict and not _NOT_IN_MLIR.search(str(converted)):
            raise self._error(
                each, f"is refused by XLA as it turns this HLO text into StableHLO: {converted}"
            )
        source = self.reader.sources.locate(each.metadata)
        if each.literal == _ELIDED:
            results = self._results(each)
            for result in results:
                value = {"value": Attribute(f"dense_resource<__elided__> : {result.type}")}
                ops.append(
                    Op(
                        next(self.ids),
                        "stablehlo.constant",
                        (),
                        (result,),
                        value,
                        (),
                        (),
                        frozenset(value),
                        source,
                    )
                )
            return results
        name, properties, notes, regions = self._structure(each, trees)
        operands = _leaves(trees[0] if each.opcode == "conditional" else trees)
        if sharding := each.attribute("sharding"):
            notes["mhlo.sharding"] = Attribute.of(sharding)
        attributes = properties | notes or NO_ATTRIBUTES
        ops.append(
            Op(
                next(self.ids),
                name,
                operands,
                self._results(each),
                attributes,
                regions,
                (),
                frozenset(properties),
                source,
            )
        )
        return ops[-1].results

    def _structure(
        self, each: Instruction, trees: Tree
    ) -> tuple[str, dict[str, Attribute], dict[str, Attribute], tuple[Region, ...]]:
        """The op's name, properties, other attributes and regions."""
        callees, config = [name for _, name in each.callees], each.attribute("backend_config")
        if each.opcode == "fusion":
            kind = each.attribute("kind")
            kinds = {"fusion_kind": Attribute(f"#mhlo<fusion_kind {kind}>")} if kind in _FUSION_KINDS else {}
            notes = {"xla.name": Attribute.of(each.name)}
            notes |= {"backend_config": Attribute.of(config)} if config else {}
            return "mhlo.fusion", kinds, notes, (self._region(callees[0], "mhlo.return"),)
        if each.opcode == "while":
            trips = _TRIP_COUNT.search(config)
            notes = {"known_trip_count": Attribute.of(int(trips[1]))} if trips else {}
            return "stablehlo.while", {}, notes, (self._region(callees[0]), self._region(callees[1]))
        if each.opcode == "conditional":
            branches = zip(map(self.hlo.computations.__getitem__, callees), trees[1:], strict=True)
            blocks = [
                self._block(branch, [tree], "stablehlo.return", captures=True) for branch, tree in branches
            ]
            name = "stablehlo.if" if _leaves(trees[0])[0].type.element == "i1" else "stablehlo.case"
            return name, {}, {}, tuple(Region((block,)) for block in blocks)
        if each.opcode == "call":
            return "func.call", {"callee": Attribute(self._reference(callees[0]))}, {}, ()
        notes = {key: Attribute.of(value) for key, value in each.attributes if key}
        notes |= {"literal": Attribute.of(each.literal)} if each.literal else {}
        regions = tuple(self._region(name, "xla.return", is_scalar=True) for name in callees)
        return f"xla.{each.opcode.replace('-', '_')}", {}, notes, regions

    def _add_converted(
        self, each: Instruction, converted: Block, operands: Sequence[Value], ops: list[Op]
    ) -> Sequence[Value]:
        values = dict(zip(converted.arguments, operands, strict=True))
        source = self.reader.sources.locate(each.metadata)
        for op in converted.ops[:-1]:
            attributes: Mapping[str, Attribute] = op.attributes
            regions, properties = op.regions, op.properties
            if regions:
                end = regions[0].block.terminator.name
                regions = tuple(self._region(name, end, is_scalar=True) for _, name in each.callees)
            elif each.callees and op.short_name == "custom_call":
                references = ", ".join(self._reference(name) for _, name in each.callees)
                attributes = {**attributes, "called_computations": Attribute(f"[{references}]")}
                properties |= {"called_computations"}
            results = self._results(each, op.result_types)
            values.update(zip(op.results, results, strict=True))
            inputs = tuple([values[value] for value in op.operands])
            ops.append(
                Op(next(self.ids), op.name, inputs, results, attributes, regions, (), properties, source)
            )
        return [values[value] for value in converted.terminator.operands]


def _python_name(parameter: Instruction) -> str | None:
    given = fields(parameter.metadata).get("op_name")
    return given and Source("", "").argument_name(f"loc({given})")
