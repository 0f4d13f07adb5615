"""A whole program as Python source that runs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..errors import HloVizError
from ..ir import Attribute, Block, Graph, Module, Op, Region
from ..ir.fragment import referenced_symbols
from ..ir.known_function_ops import FUNCTIONS
from ..ir.nodes import free_values
from .inlining import with_calls_inlined
from .layout import CodeLayout
from .names import VariableNames
from .prelude import helper_sources, stand_in_line
from .writer import CodeStyle, OutsideNeeds, Writer

ENTRY = "main"
_WIDTH = 88


class Source(str):
    """Text that a notebook shows as code."""

    def _repr_markdown_(self) -> str:
        return f"```python\n{self}```"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self)


def as_numpy(program: Module | Op, function: str | None = None) -> str:
    """A module, a function or an op as Python source that needs only NumPy. Its entry is `main`.

    `function` names the one function of a module to write, with those that it calls. Without it, a module
    that has no @main gives that name to its first public function. An op's operands are the arguments of
    `main`, and the functions that it calls get no body.

    `main` takes NumPy arrays and scalars of the program's own types, and returns one result or a tuple. It
    never changes a tensor that it is given, but a memref is an array that is changed in place. Where NumPy's
    own word means something else, the source begins with a helper, such as `clamp`, `trunc_divide` or
    `gather`.

    It covers StableHLO, MHLO, most of CHLO, XLA's fusions, the results of the bundled lowerings, and the
    dialects func, cf, scf, affine, arith, math, complex, index, tensor, memref, bufferization, vector and
    linalg. Of tosa it has the elementwise ops, reductions, matmul and the ops that move elements. Any other
    op is a call that is marked `# not NumPy`, and raises until you give it a body. Python itself refuses more
    than 20 loops inside each other.
    """
    if not isinstance(program, Module | Op):
        is_trace_or_step = hasattr(program, "pass_names") or hasattr(program, "pass_name")
        hint = ": pass its `result`, or a step's `before` or `after`" if is_trace_or_step else ""
        raise HloVizError(
            f"as_numpy takes a module, a function or an op, not a {type(program).__name__}{hint}"
        )
    module = program if isinstance(program, Module) else _module_of(program)
    functions = module.functions if function is None else _reached(module, function)
    entry = function or _entry(functions)
    others = [
        op
        for block in module.op.blocks
        for op in block.ops
        if op.name not in FUNCTIONS and not op.is_terminator
    ]
    if not functions:
        return as_numpy(_function_of(others)) if others else "import numpy as np\n"
    needs, writers = OutsideNeeds(), []
    globals_ = [op for op in others if op.name == "memref.global"]
    graph = Graph.of(module) if globals_ else None
    for op in (*globals_, *with_calls_inlined(functions, entry, module.next_id).values()):
        w = Writer([op], CodeStyle(runs=True), graph, needs=needs)
        w.write([op])
        writers.append(w)
    return Source(_source(writers, needs, entry, set(functions)))


def _entry(functions: dict[str, Op]) -> str:
    with_bodies = [name for name, op in functions.items() if op.regions and op.regions[0].blocks]
    public = [name for name in with_bodies if functions[name].attr("sym_visibility") != "private"]
    return ENTRY if ENTRY in functions else next(iter(public or with_bodies), ENTRY)


def _reached(module: Module, name: str) -> dict[str, Op]:
    if name not in module.functions:
        raise HloVizError(
            f"the module has no function @{name}: it has {', '.join(module.functions) or 'none'}"
        )
    found, pending = set(), [name]
    while pending:
        callee = pending.pop()
        if callee in module.functions and callee not in found:
            found.add(callee)
            pending += [each for op in module.functions[callee].walk() for each in referenced_symbols(op)]
    return {each: op for each, op in module.functions.items() if each in found}


def _module_of(op: Op) -> Module:
    if op.name != "builtin.module":
        function = op if op.name in FUNCTIONS else _function_of([op])
        op = Op(-1, "builtin.module", regions=(Region((Block(-1, (), (function,)),)),))
    values = (value for inner in op.walk() for block in inner.blocks for value in block.arguments)
    results = (value for inner in op.walk() for value in inner.results)
    return Module(op, 1 + max((value.id for value in (*values, *results)), default=0))


def _function_of(ops: Sequence[Op]) -> Op:
    *first, last = ops
    if last.is_terminator:
        body = (*first, replace(last, name="func.return"))
    else:
        body = (*ops, Op(-2, "func.return", last.results))
    region = Region((Block(-2, tuple(free_values(body)), body),))
    return Op(-3, "func.func", attributes={"sym_name": Attribute.of(ENTRY)}, regions=(region,))


def _source(writers: list[Writer], needs: OutsideNeeds, entry: str, functions: set[str]) -> str:
    shared = VariableNames([ENTRY, *needs.stand_ins])
    for key, variable in needs.symbols.items():
        if key == ("function", entry):
            shared.fix(variable, ENTRY)
        elif isinstance(key, tuple) and key[0] == "function" and key[1] not in functions:
            needs.lacking[key] = f"@{key[1]}"
    shared.claim(needs.symbols.values())
    head = ["import numpy as np"]
    if needs.stand_ins:
        head += ["", *(stand_in_line(name, held_as) for name, held_as in needs.stand_ins.items())]
    parts = ["\n".join(head), *helper_sources(needs.helpers)]
    for key, name in needs.lacking.items():
        message = ascii(f"{name} is not NumPy: give {shared.of(needs.symbols[key])} a body")
        head_line = f"def {shared.of(needs.symbols[key])}(*operands, **attributes):"
        parts.append(f"{head_line}\n    raise NotImplementedError({message})")
    for w in writers:
        names = shared.copy()
        names.claim(w.variables)
        parts.append("\n".join(line.text for line in CodeLayout(w.statements, names, _WIDTH).lines()))
    return "\n\n\n".join(filter(None, parts)) + "\n"
