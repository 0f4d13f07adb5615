"""Puts a module together from HLO text. Tuples are spread out, and a called computation becomes a region."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from ...errors import HloVizError, LimitError
from ...ir import MAX_NESTING, Attribute, Block, Module, Op, Region, Type, Value
from ...ir.syntax import quote_name
from ...ir.types import signature_text
from ..reading.naming import ParsedText, UniqueNames
from .meshes import with_groups_listed
from .sources import Sources, fields
from .structure import STRUCTURAL, fits
from .syntax import ELIDED, Computation, HloText, Instruction, Shape
from .tuples import Tree, as_tree, element, leaves, look_up

_TRIP_COUNT = re.compile(r"known_trip_count\W+n\W+(\d+)")
_NUMBERED = re.compile(r"(\.\d+|\.clone)+$")
_PLAIN_STRING = re.compile(r'\A"([^"\\]*)"\Z')
_FUSION_KINDS = ("kLoop", "kInput", "kOutput", "kCustom")

Attributes = dict[str, Attribute]
# The names of the computations and instructions around an instruction, then its own.
Place = tuple[str, ...]
# The value of a constant whose numbers are not in the text, from the name that follows its `{...}`.
LeftOut = Callable[[str, Type], Attribute]


class Built(NamedTuple):
    """What an instruction became. `given` is all that decided it, and `called` are its functions."""

    given: object
    value: Tree
    ops: Sequence[Op] = ()
    called: Sequence[str] = ()


class ModuleBuilder:
    """Builds the module of one HLO text.

    `converted` has XLA's conversions, or why one failed, by computation and instruction. What was built
    `earlier`, for the text before, is used again where nothing changed.
    """

    def __init__(
        self,
        hlo: HloText,
        filename: str,
        converted: Mapping[Computation, Mapping[str, Block | str]],
        types: Mapping[str, Type],
        sources: Sources,
        ids: Iterator[int],
        earlier: Mapping[Place, Built],
        left_out: LeftOut,
    ) -> None:
        self.hlo, self.filename, self.converted, self.types = hlo, filename, converted, types
        self.locate = sources.locate
        self.ids, self.earlier, self.left_out = ids, earlier, left_out
        self.built: dict[Place, Built] = {}
        self.place: Place = ()
        self.names = UniqueNames()
        self.is_shared = False
        self.called: list[str] = []

    def module(self) -> Module:
        functions = {"": self._function(self.hlo.entry)}
        while pending := [name for name in dict.fromkeys(self.called) if name not in functions]:
            functions |= {name: self._function(self.hlo.computations[name]) for name in pending}
        body = Region((Block(next(self.ids), (), tuple(functions.values())),))
        named = {"sym_name": Attribute.of(self.hlo.name)} if self.hlo.name else {}
        return Module(Op(0, "builtin.module", (), (), named, (body,), (), frozenset(named)), next(self.ids))

    def _function(self, computation: Computation) -> Op:
        self.names = UniqueNames()
        is_entry, parameters = computation is self.hlo.entry, computation.parameters
        arguments = self._parameters(computation, is_entry)
        block = self._block(computation, arguments, "func.return")
        types = ([value.type for value in values] for values in (block.arguments, block.terminator.operands))
        properties = {
            "function_type": Attribute(signature_text(*types)),
            "sym_name": Attribute.of("main" if is_entry else _symbol(computation.name)),
        }
        if not is_entry:
            properties["sym_visibility"] = Attribute.of("private")
        shardings = [
            p.attribute("sharding") if isinstance(p.shape, str) else ""
            for p in parameters
            for _ in leaves(p.shape)
        ]
        if any(shardings):
            each = (f"{{mhlo.sharding = {Attribute.of(text)}}}" if text else "{}" for text in shardings)
            properties["arg_attrs"] = Attribute(f"[{', '.join(each)}]")
        return self._op("func.func", properties, regions=[Region((block,))])

    def _op(
        self,
        name: str,
        properties: Attributes,
        others: Attributes | None = None,
        regions: Sequence[Region] = (),
    ) -> Op:
        attributes = properties | (others or {})
        return Op(next(self.ids), name, (), (), attributes, tuple(regions), (), frozenset(properties))

    def _reference(self, name: str) -> str:
        self.called.append(name)
        return f"@{quote_name(_symbol(name))}"

    def _name(self, name: str) -> str:
        # Many ops share one reducer, so XLA's name for a value in it would not tell which op's it is.
        return self.names.unique(_NUMBERED.sub("", name) if self.is_shared else name)

    def _parameters(self, computation: Computation, is_entry: bool = False) -> list[Tree]:
        trees = []
        for each in computation.parameters:
            place = (*self.place, computation.name, each.name)
            built = self.earlier.get(place)
            if not built or built.given != each:
                python_name = _python_name(each) if is_entry else None
                built = Built(each, self._arguments(each.shape, python_name or each.name))
            self.built[place] = built
            trees.append(built.value)
        return trees

    def _arguments(self, shape: Shape, name: str) -> Tree:
        name = self._name(name)
        if isinstance(shape, str):
            return Value(next(self.ids), self.types[shape], name)
        arrays = enumerate(leaves(shape))
        return as_tree(
            shape, (Value(next(self.ids), self.types[a], self._name(f"{name}.{n}")) for n, a in arrays)
        )

    def _results(self, name: str, types: Sequence[Type], may_stay: bool = True) -> tuple[Value, ...]:
        earlier = self.earlier.get(self.place)
        # With the same results, the ops that use them can stay as they are.
        if earlier and len(earlier.ops) == 1 and may_stay and earlier.ops[0].result_types == tuple(types):
            return earlier.ops[0].results
        name = self._name(name)
        if len(types) == 1:
            return (Value(next(self.ids), types[0], name),)
        return tuple(Value(next(self.ids), type, f"{name}#{n}") for n, type in enumerate(types))

    def _block(
        self, computation: Computation, given: Sequence[Tree], end: str, captures: bool = False
    ) -> Block:
        """The block of a computation, with a terminator named `end`.

        `given` are its parameters' values: the block's arguments, or values that it `captures`.
        """
        outer = self.place
        if len(outer) // 2 >= MAX_NESTING - 2:
            raise LimitError(f"{self.filename}: computations nest deeper than the limit of {MAX_NESTING}")
        known = {parameter.name: tree for parameter, tree in zip(computation.parameters, given, strict=True)}
        converted, ops = self.converted[computation], list[Op]()
        for each in computation.instructions:
            if each.opcode == "parameter":
                continue
            self.place = (*outer, computation.name, each.name)
            try:
                built = self._built(
                    each, converted.get(each.name), tuple([look_up(known, name) for name in each.operands])
                )
            except (LookupError, ValueError, StopIteration):
                problem = "does not fit its operands or what it calls"
                raise HloVizError(f"{self.filename}: %{each.name} {problem}") from None
            known[each.name] = built.value
            ops += built.ops
        self.place = outer
        ops.append(Op(next(self.ids), end, leaves(known[computation.root.name])))
        return Block(next(self.ids), () if captures else leaves(tuple(given)), tuple(ops))

    def _built(self, each: Instruction, converted: Block | str | None, operands: Tree) -> Built:
        callees = [self.hlo.computations[name] for _, name in each.callees]
        built, given = self.earlier.get(self.place), (each, converted, operands, callees)
        if built and built.given == given:
            self.called += built.called
        else:
            # Two branches may run one computation. Its ops have one place then, but can't be in both.
            earlier = self.earlier
            if len(set(callees)) < len(callees):
                self.earlier = {}
            ops, count = list[Op](), len(self.called)
            built = Built(given, self._add(each, converted, operands, ops), ops, self.called[count:])
            self.earlier = earlier
        self.built[self.place] = built
        return built

    def _region(self, name: str, end: str = "stablehlo.return", is_shared: bool = False) -> Region:
        computation, was_shared = self.hlo.computations[name], self.is_shared
        self.is_shared = was_shared or is_shared
        block = self._block(computation, self._parameters(computation), end)
        self.is_shared = was_shared
        return Region((block,))

    def _add(self, each: Instruction, converted: Block | str | None, operands: Tree, ops: list[Op]) -> Tree:
        """Appends the instruction's ops, and returns its value."""
        if isinstance(converted, Block) and len(converted.arguments) == len(inputs := leaves(operands)):
            return as_tree(each.shape, iter(self._add_converted(each, converted, inputs, ops)))
        is_sound = fits(each, operands, [self.hlo.computations[name] for _, name in each.callees])
        if is_sound and each.opcode == "tuple":
            return operands
        if is_sound and each.opcode == "get-tuple-element":
            return element(operands[0], each.attribute("index"))
        results = self._results(each.name, [self.types[array] for array in leaves(each.shape)])
        source = self.locate(each.metadata)
        if each.literal.startswith(ELIDED):
            for result, name in zip_longest(results, each.literal.removeprefix(ELIDED).split()):
                value = {"value": self.left_out(name or "", result.type)}
                ops.append(replace(self._op("stablehlo.constant", value), results=(result,), source=source))
        else:
            op = self._structure(each, operands) if is_sound else self._foreign(each, converted)
            inputs = leaves(operands[0] if is_sound and each.opcode == "conditional" else operands)
            ops.append(replace(op, operands=inputs, results=results, source=source))
        return as_tree(each.shape, iter(results))

    def _structure(self, each: Instruction, operands: Tree) -> Op:
        """A fusion, a loop, a branch or a call, still without operands and results."""
        callees, config = [name for _, name in each.callees], each.attribute("backend_config")
        sharding = each.attribute("sharding")
        notes = {"mhlo.sharding": Attribute.of(sharding)} if sharding else {}
        if each.opcode == "fusion":
            kind = each.attribute("kind")
            kinds = {"fusion_kind": Attribute(f"#mhlo<fusion_kind {kind}>")} if kind in _FUSION_KINDS else {}
            if config:
                notes["backend_config"] = Attribute.of(config)
            notes["xla.name"] = Attribute.of(each.name)
            return self._op("mhlo.fusion", kinds, notes, [self._region(callees[0], "mhlo.return")])
        if each.opcode == "while":
            if trips := _TRIP_COUNT.search(config):
                notes["known_trip_count"] = Attribute.of(int(trips[1]))
            return self._op(
                "stablehlo.while", {}, notes, [self._region(callees[0]), self._region(callees[1])]
            )
        if each.opcode == "conditional":
            branches = zip(map(self.hlo.computations.__getitem__, callees), operands[1:], strict=True)
            blocks = [
                self._block(branch, [tree], "stablehlo.return", captures=True) for branch, tree in branches
            ]
            name = "stablehlo.if" if leaves(operands[0])[0].type.element == "i1" else "stablehlo.case"
            return self._op(name, {}, notes, [Region((block,)) for block in blocks])
        return self._op("func.call", {"callee": Attribute(self._reference(callees[0]))}, notes)

    def _foreign(self, each: Instruction, converted: Block | str | None) -> Op:
        """An op that stands for an instruction with no meaning here, still without operands and results."""
        listed = ((key, with_groups_listed(f"{key}={text}")[len(key) + 1 :]) for key, text in each.attributes)
        texts = (*listed, ("literal", each.literal))
        given = {key: Attribute.of(_PLAIN_STRING.sub(r"\1", text)) for key, text in texts if text}
        if isinstance(converted, str):
            given["unconverted"] = Attribute.of(converted)
        elif converted or each.opcode in STRUCTURAL:
            given["unconverted"] = Attribute.of("it does not fit its operands or what it calls")
        regions = [self._region(name, "xla.return") for _, name in each.callees]
        return self._op(f"xla.{each.opcode.replace('-', '_')}", {}, given, regions)

    def _add_converted(
        self, each: Instruction, converted: Block, operands: Sequence[Value], ops: list[Op]
    ) -> Sequence[Value]:
        values = dict(zip(converted.arguments, operands, strict=True))
        source = self.locate(each.metadata)
        for op in converted.ops[:-1]:
            attributes, regions, properties = op.attributes, op.regions, op.properties
            if regions:
                end = regions[0].block.terminator.name
                regions = tuple(self._region(name, end, is_shared=True) for _, name in each.callees)
            elif each.callees and op.short_name == "custom_call":
                references = ", ".join(self._reference(name) for _, name in each.callees)
                attributes = {**attributes, "called_computations": Attribute(f"[{references}]")}
                properties |= {"called_computations"}
            inputs = tuple([values[operand] for operand in op.operands])
            results = self._results(each.name, op.result_types, may_stay=len(converted.ops) == 2)
            values.update(zip(op.results, results, strict=True))
            ops.append(
                Op(next(self.ids), op.name, inputs, results, attributes, regions, (), properties, source)
            )
        return [values[value] for value in converted.terminator.operands]


def _symbol(name: str) -> str:
    return "main.called" if name == "main" else name


def _python_name(parameter: Instruction) -> str | None:
    given = fields(parameter.metadata).get("op_name")
    return ParsedText("", "").argument_name(f"loc({given})") if given else None
