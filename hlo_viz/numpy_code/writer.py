"""Turns ops into statements, one each, by the spelling that the op table gives them."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from ..errors import HloVizError
from ..ir import Block, Graph, Op, Region, Type, Value, define_op
from ..ir.known_function_ops import RETURNS
from ..ir.types import Shape
from .expressions import (
    ATOM,
    NOTHING,
    Expression,
    Piece,
    Variable,
    broadcast_shape,
    filled,
    joined,
    listed,
    one_or_tuple,
    reference,
)
from .literals import is_native, kind_of, number_code, splat_of
from .names import COUNTERS, INPUTS, LOCALS, identifier, letters_for, name_of
from .prelude import STAND_INS, helpers_in
from .statements import Function, Let, Plain, Return, Statement, Store
from .uses import Uses

# One expression for each result, or None if the spelling has bound the results itself.
Spelt = Expression | Sequence[Expression] | None


class Unspelt(Exception):
    """NumPy has no words for this form of the op."""


@dataclass(frozen=True)
class SpellingRule:
    """A spelling that needs more than a template."""

    write: Callable[[Writer, Op], Spelt]

    def __call__(self, writer: Writer, op: Op) -> Spelt:
        return self.write(writer, op)


def spells(*names: str) -> Callable[[Callable[[Writer, Op], Spelt]], SpellingRule]:
    """Makes a function the spelling of these ops."""

    def register(write: Callable[[Writer, Op], Spelt]) -> SpellingRule:
        rule = SpellingRule(write)
        define_op(*names, numpy=rule)
        return rule

    return register


@dataclass(frozen=True)
class CodeStyle:
    """How code is to be written.

    Brief code is for the eye alone, with no `np.`, types or guards. Code that `runs` omits nothing. The
    values in `named` get a line each, and the ops in `shown` are written even if they compute nothing. The
    ops in `by_name` are written as calls, with these of their attributes.
    """

    is_brief: bool = False
    runs: bool = False
    named: Collection[int] = ()
    shown: Collection[int] = ()
    by_name: dict[int, Collection[str]] = field(default_factory=dict)


@dataclass
class OutsideNeeds:
    """What the code refers to outside its functions."""

    helpers: set[str] = field(default_factory=set)
    stand_ins: dict[str, str] = field(default_factory=dict)
    symbols: dict[Hashable, Variable] = field(default_factory=dict)
    # The symbols that have no code, and what to call each in an error.
    lacking: dict[Hashable, str] = field(default_factory=dict)


class Writer:
    """Collects the `statements` of some ops. Each spelling gets it as `w`, and builds its code with it."""

    def __init__(
        self,
        ops: Sequence[Op],
        style: CodeStyle,
        graph: Graph | None = None,
        escaping: Collection[Value] = (),
        needs: OutsideNeeds | None = None,
    ) -> None:
        self.style, self.graph, self.needs = style, graph, needs or OutsideNeeds()
        self.uses = Uses(ops, escaping)
        self.prefix = "" if style.is_brief else "np."
        self.statements: list[Statement] = []
        self.codes: dict[Value, Expression] = {}
        self.inputs: dict[Value, Variable] = {}
        # The variables that the author named, and those that the caller did.
        self.variables: list[Variable] = []
        self.given: list[Variable] = []
        # The variables that hold an array which nothing else can see, and those that a loop assigns to.
        self.owned: dict[Value, Variable] = {}
        self.carried: dict[Value, Variable] = {}
        # What one spelling leaves for another, such as the subscript that made a value.
        self.notes: dict[Hashable, Any] = {}
        self.absorbed: set[Op] = set()
        self.op: Op | None = None
        self.loop_depth = self.function_depth = 0

    # Expressions

    def code(self, template: str, *operands: Piece, **named: Piece) -> Expression:
        self.needs.helpers.update(helpers_in(template))
        return filled(template.replace("np.", self.prefix), *operands, **named)

    def exact(self, *pieces: Piece) -> Piece:
        """The pieces that only code which runs needs, such as a dtype. Brief code gets none of them."""
        return "" if self.style.is_brief else joined(*pieces)

    def dtype(self, type: Type) -> str:
        if is_native(type):
            return "bool" if type.element == "i1" else self.prefix + type.dtype.name
        name = type.dtype.name
        if type.odd_width > 64:
            raise Unspelt
        held_as = STAND_INS.get(name, name)
        if type.odd_width:
            name = f"{'u' if kind_of(type) == 'u' else ''}int{type.odd_width}"
        self.needs.stand_ins[name] = held_as
        return name

    def number(self, element: Any) -> Expression:
        return number_code(element, self.prefix)

    def lazy(self, value: Value) -> Expression:
        """The value as an operand of arithmetic, which broadcasts it and gives a Python number its type."""
        if value not in self.codes:
            self.codes[value] = self._from_outside(value)
        return self.codes[value]

    def full(self, value: Value) -> Expression:
        """The value with its own shape and type."""
        return self.expanded(self.lazy(value), value.type)

    def expanded(self, code: Expression, type: Type) -> Expression:
        """The code with the whole shape of a type, where NumPy would have broadcast it."""
        if code.shape in (None, type.shape) or not (type.is_static and type.shape):
            return self.strong(code, type)
        if code.shape == ():
            return self.filled_with(code, type.static_dims, type)
        missing = type.rank - len(code.shape or ())
        if type.shape == (*[1] * missing, *(code.shape or ())):
            return self.code("{0}[{1}]", code, listed(["None"] * missing))
        return self.code("np.broadcast_to({0}, {1})", code, one_or_tuple(type.static_dims))

    def filled_with(self, element: Expression, sizes: Sequence[Piece], type: Type) -> Expression:
        shape, dtype = one_or_tuple(sizes), self.exact(", ", self.dtype(type))
        if element.number in (0, 1) and element.parts != ("-0.0",):
            return self.code("np.ones({0}{1})" if element.number else "np.zeros({0}{1})", shape, dtype)
        return self.code("np.full({0}, {1}{2})", shape, element, dtype)

    def strong(self, code: Expression, type: Type) -> Expression:
        """The code with the given type in NumPy, where it might be a plain Python number."""
        if not code.is_weak or self.style.is_brief:
            return code
        name = "np.bool_" if type.element == "i1" else self.dtype(type)
        return joined(name, "(", code, ")", precedence=ATOM)._replace(shape=())

    def plain(self, value: Value) -> Expression:
        """The value as `full` gives it, but that an index may stay a Python number."""
        return self.lazy(value) if value.type.text == "index" else self.full(value)

    def operands(self, values: Sequence[Value]) -> list[Expression]:
        """The values for an elementwise op. Of each element type, at least one has that type in NumPy."""
        codes = [self.lazy(value) for value in values]
        typed = {value.type.element for value, code in zip(values, codes, strict=True) if not code.is_weak}
        for place, value in enumerate(values):
            if value.type.element not in typed:
                codes[place] = self.strong(codes[place], value.type)
                typed.add(value.type.element)
        return codes

    def elementwise(self, template: str, *operands: Expression, **named: Piece) -> Expression:
        return self.code(template, *operands, **named)._replace(shape=broadcast_shape(operands))

    def _from_outside(self, value: Value) -> Expression:
        definer = self.graph.definer(value) if self.graph else None
        if (element := self._splat(definer)) is not None:
            return self.number(element)._replace(op=definer)
        self.inputs[value] = self.variable(value.id, name_of(value, definer), INPUTS)
        return self.refer(self.inputs[value], value.type)

    def _splat(self, op: Op | None) -> Any:
        if op and self.graph and op.short_name == "broadcast_in_dim" and op.operands:
            op = self.graph.definer(op.operands[0])
        return splat_of(op) if op else None

    # Variables

    def variable(
        self, key: Hashable, wanted: str | None = None, letters: str = "", *, is_pinned: bool = False
    ) -> Variable:
        variable = Variable(key, wanted, letters, is_pinned)
        if wanted:
            self.variables.append(variable)
        return variable

    def variable_for(self, value: Value, letters: str = LOCALS) -> Variable:
        """A variable for a value, which keeps its own line."""
        return self.variable(value.id, name_of(value, self.uses.definers.get(value)), letters, is_pinned=True)

    def counter(self, value: Value | None = None, deeper: int = 0) -> Variable:
        if value and (wanted := name_of(value)):
            return self.variable(value.id, wanted, COUNTERS, is_pinned=True)
        return self.variable(("counter", self.loop_depth + deeper), None, COUNTERS, is_pinned=True)

    def symbol(self, kind: str, name: str, wanted: str | None = None) -> Expression:
        """The name of a function, a global, or an op that is not NumPy."""
        variable = Variable((kind, name), identifier(wanted or name), is_pinned=True)
        if kind == "op":
            self.needs.lacking[variable.key] = name
        return reference(self.needs.symbols.setdefault(variable.key, variable))

    def refer(self, variable: Variable, type: Type) -> Expression:
        return reference(variable, shape_of(type))._replace(is_weak=type.text == "index")

    def let(self, code: Expression, letters: str = "", *, is_pinned: bool = False) -> Expression:
        """A name for part of an op's code. It is nested again if it is used once."""
        if code.is_atomic and not is_pinned:
            return code
        assert self.op
        count = self.notes[self.op, "parts"] = self.notes.get((self.op, "parts"), 0) + 1
        owner = self.op.results[0].id if self.op.results else self.op.id
        variable = self.variable((owner, count), None, letters, is_pinned=is_pinned)
        self.statements.append(Let((variable,), code, self.op))
        return code._replace(
            parts=(), precedence=ATOM, size=0, variables=(variable,), variable=variable, op=None
        )

    def define(self, variable: Variable, code: Expression) -> None:
        """Gives a variable a line that stays, whoever uses it."""
        self.statements.append(Let((variable,), code, self.op, is_kept=True))

    def bind(self, value: Value, code: Expression, letters: str = "", *, is_pinned: bool = False) -> None:
        """Makes `code` the current op's result."""
        op, type = self.op, value.type
        assert op
        if code is NOTHING or (
            code.is_atomic and not (op.id in self.style.shown and self._stands_alone(value))
        ):
            self.codes[value] = code._replace(op=op) if code.number is not None and not code.op else code
            return
        if code.is_atomic:
            code = self.expanded(code, type)
        wanted = name_of(value, op)
        is_pinned = (
            is_pinned or value.id in self.style.named or bool(wanted and self._is_worth_a_line(value, op))
        )
        variable = self.variable(value.id, wanted, letters or letters_for(op), is_pinned=is_pinned)
        is_kept = is_pinned or value not in self.uses.used
        is_silent = code.variable is not None and not self.style.is_brief
        remark = identifier(op.short_name) if is_silent else ""
        self.statements.append(Let((variable,), code._replace(op=op), op, True, is_kept, remark))
        shape = shape_of(type) if code.shape is None else code.shape
        is_weak = code.is_weak or (type.text == "index" and shape == ())
        self.codes[value] = reference(variable, shape)._replace(is_weak=is_weak, bounds=code.bounds)

    def _is_worth_a_line(self, value: Value, op: Op) -> bool:
        """Whether a value that the author named keeps its line. One of a numbered series needs none."""
        is_numbered = re.search(r"\d$" if "slice" in op.name else r"_\d+$", value.name)
        is_only_yielded = all(
            user.is_terminator and user.name not in RETURNS for user in self.uses.users[value]
        )
        return not (self.style.is_brief or is_numbered or is_only_yielded)

    def _stands_alone(self, value: Value) -> bool:
        return value.id in self.style.named or value not in self.uses.used

    def unpack(self, op: Op, code: Expression, *, is_pure: bool = True, remark: str = "") -> None:
        """Makes a call's results those of the op."""
        if len(op.results) == 1 and is_pure and not remark:
            self.bind(op.result, code)
            return
        variables = tuple(self.variable_for(value) for value in op.results)
        self.statements.append(Let(variables, code._replace(op=op), op, is_pure, True, remark))
        for value, variable in zip(op.results, variables, strict=True):
            self.codes[value] = self.refer(variable, value.type)

    # Arrays that are changed in place

    def may_change(self, user: Op, value: Value) -> bool:
        """Whether an op may store into a value's array, which nothing else can see afterwards."""
        variable = self.owned.get(self.uses.source(value))
        return bool(variable) and self.lazy(value).variable is variable and self.uses.is_last_use(user, value)

    def copied(self, value: Value) -> Expression:
        code, type = self.lazy(value), value.type
        if type.shape == ():
            return self.code("np.array({0})", self.full(value))
        return self.full(value) if code.shape == () else self.code("{0}.copy()", self.full(value))

    def writable(self, value: Value, result: Value) -> Expression:
        """An array that starts as `value`, may be stored into, and is `result` from then on."""
        assert self.op
        if self.may_change(self.op, value):
            variable = self.owned[self.uses.source(value)]
            variable.is_pinned = True
        else:
            variable = self.variable_for(result)
            self.define(variable, self.copied(value))
        self.codes[result], self.owned[result] = self.refer(variable, result.type), variable
        return self.codes[result]

    def fresh(self, value: Value, code: Expression, *, is_pinned: bool = False) -> None:
        """Binds a result to an array that `code` has just made."""
        self.bind(value, code, is_pinned=is_pinned)
        if variable := self.codes[value].variable:
            self.owned[value] = variable

    def store(self, array: Expression, subscript: Piece, code: Expression) -> None:
        is_private = bool(self.op and self.op.results)  # Only a tensor or a vector comes back as a result.
        self.statements.append(Store(self.code("{0}[{1}]", array, subscript), code, self.op, is_private))

    def line(self, *pieces: Piece) -> None:
        self.statements.append(Plain(joined(*pieces), self.op))

    # Blocks

    @contextmanager
    def nested(self, *, loops: int = 0) -> Iterator[list[Statement]]:
        """Collects the statements that are written meanwhile."""
        outer, self.statements = self.statements, []
        self.loop_depth += loops
        try:
            yield self.statements
        finally:
            self.statements = outer
            self.loop_depth -= loops

    def inline(self, block: Block, arguments: Sequence[Expression] = ()) -> tuple[Value, ...]:
        """Writes a block but for its terminator, and returns what that yields."""
        self.codes.update(zip(block.arguments, arguments, strict=False))
        has_end = bool(block.ops) and block.terminator.is_terminator
        self.write(block.ops[:-1] if has_end else block.ops)
        return block.terminator.operands if has_end else ()

    def body(self, region: Region, parameters: list[Variable]) -> list[Statement]:
        """A region as the statements of a function."""
        from .branching import write_blocks

        self.function_depth += 1
        with self.nested() as body:
            for value, parameter in zip(region.block.arguments, parameters, strict=True):
                self.codes[value] = self.refer(parameter, value.type)
            if len(region.blocks) > 1:
                write_blocks(self, region)
            elif results := self.inline(region.block):
                body.append(Return([self.full(value) for value in results], region.block.terminator))
        self.function_depth -= 1
        return body

    def function(self, region: Region, name: str) -> Expression:
        """A region as a function, to pass to a call."""
        parameters = []
        for place, value in enumerate(region.block.arguments):
            if wanted := name_of(value):
                parameters.append(self.variable(value.id, wanted))
            else:
                parameters.append(self.variable(("parameter", self.function_depth, place)))
        # The copies of an inlined function share their blocks' ids, but not their values'.
        key = region.block.id, *(value.id for value in region.block.arguments[:1]), "function"
        variable = self.variable(key, identifier(name))
        self.statements.append(Function(variable, parameters, self.body(region, parameters), self.op))
        return reference(variable)

    def write(self, ops: Sequence[Op]) -> None:
        from .templates import write_by_name, write_from_template

        outer = self.op
        for op in ops:
            self.op = op
            count, spelling = len(self.statements), op.info.numpy
            if self.style.runs:
                self._note_stand_ins(op)
            try:
                if spelling is None or op.id in self.style.by_name:
                    raise Unspelt
                if isinstance(spelling, SpellingRule):
                    self._follow(spelling, op)
                else:
                    write_from_template(self, op, spelling)
            except Unspelt:
                self.op = op
                del self.statements[count:]
                write_by_name(self, op)
        self.op = outer

    def _note_stand_ins(self, op: Op) -> None:
        """Notes each type at work that NumPy lacks, so that the code says so even if no line names it."""
        for value in (*op.operands, *op.results):
            if value.type.has_dtype and not is_native(value.type) and value.type.odd_width <= 64:
                self.dtype(value.type)

    def _follow(self, rule: SpellingRule, op: Op) -> None:
        try:
            spelt = rule(self, op)
            codes = [spelt] if isinstance(spelt, Expression) else spelt
            if codes:
                for value, code in zip(op.results, codes, strict=True):
                    self.bind(value, code)
        except SpellingError:
            raise
        except (HloVizError, LookupError, ValueError, TypeError) as error:
            # A size is dynamic, or the op is malformed: nothing verifies the dialects that jaxlib lacks.
            raise Unspelt from error


class SpellingError(HloVizError):
    """A spelling that was given to `define_op` does not fit an op."""


def shape_of(type: Type) -> Shape:
    return (None,) if type.shape is None else type.shape
