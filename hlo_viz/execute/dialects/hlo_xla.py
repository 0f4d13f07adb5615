"""The long tail of pure StableHLO, MHLO and CHLO ops, each sent to XLA as a program of one op."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from ...errors import HloVizError, LimitError
from ...ir import Attribute, Block, Module, Op, Region, Value, hlo, tensor
from ...ir.fragment import referenced_symbols
from ...ir.gemms import is_gemm
from ...ir.generic import to_generic
from ...ir.nodes import free_values
from ...ir.types import element_name, signature_text
from ...mlir.xla import IsolatedProgram, compile_for_cpu
from ..devices import manual
from ..interpreter import Interpreter, Kernel, RunError, as_kernel, prepares
from .cublas import gemm
from .indexing import fits
from .printing import debug_print, is_debug_print
from .xla_backend import top_k

# A custom call runs native code, so only those that JAX emits for pure functions are let through.
_PURE_TARGETS = ("lapack_", "mhlo.", "stablehlo.", "ApproxTopK", "cpu_lgamma_ffi", "cpu_digamma_ffi")
_NOT_ELEMENTWISE_IN_CHLO = ("top_k", "ragged_dot", "scan", "broadcast_")
_FRESH_IDS = 2**40


@prepares("stablehlo.*", "mhlo.*", "chlo.*")
def any_pure_op(interpreter: Interpreter, op: Op) -> Kernel:
    if op.info.effects == "outside":
        raise HloVizError("its result depends on more than its operands")
    in_chlo = op.dialect == "chlo" and not op.short_name.startswith(_NOT_ELEMENTWISE_IN_CHLO)
    return through_xla(interpreter, op, is_elementwise=in_chlo or op.short_name == "reduce_precision")


@prepares(*hlo("custom_call"))
def custom_call(interpreter: Interpreter, op: Op) -> Kernel:
    target = op.attr("call_target_name")
    if target in ("Sharding", "LayoutConstraint", "annotate_device_placement", "xla.sdy.FuncResultSharding"):
        return as_kernel(op, lambda *operands: operands)
    if is_gemm(op):
        return gemm(interpreter, op)
    if target in manual.BORDERS:
        return manual.border(interpreter, op)
    if target == "TopK":
        return partial(top_k, op)
    if target == "shape_assertion":
        return lambda holds, *sizes: _require(holds, op.attr("error_message", "").format(*sizes))
    if target.startswith("check.expect_") and not op.results:
        return lambda *operands: ()  # The harness of StableHLO's test files: it computes nothing.
    if is_debug_print(op):
        return as_kernel(op, partial(debug_print, interpreter, op))
    if not target.startswith(_PURE_TARGETS):
        raise HloVizError(f"the code of its target {target!r} is not in the program")
    return through_xla(interpreter, op)


def _require(holds: Any, message: str) -> Sequence[Any]:
    if not holds:
        raise HloVizError(message)
    return ()


def through_xla(interpreter: Interpreter, op: Op, *, is_elementwise: bool = False) -> Kernel:
    """A kernel that has XLA run the op, in the worker process.

    It compiles once for each set of operand shapes, of size operands, and of values that regions capture.
    """
    captured = free_values([replace(op, operands=())])
    sizes = _size_operands(op)
    infers_shapes = bool(sizes) or not (is_elementwise or all(type.is_static for type in op.result_types))
    programs: dict[object, IsolatedProgram] = {}

    def compiled(operands: Sequence[Any]) -> IsolatedProgram:
        constants = {value: np.asarray(interpreter.values[value.id]) for value in captured}
        fixed = {place: np.asarray(operands[place]) for place in sizes}
        key = *(x.shape for x in operands), *(x.tobytes() for x in (*constants.values(), *fixed.values()))
        if key not in programs:
            result_shape = operands[0].shape if is_elementwise else None
            alone = _specialised(op, [x.shape for x in operands], result_shape, constants)
            text = to_generic(_program(alone, fixed, _callees(interpreter, op)))
            program = compile_for_cpu(text, infers_shapes)
            if infers_shapes:
                interpreter.require_room(op, [program.result_bytes], np.dtype("u1"))
            programs[key] = program
        return programs[key]

    def execute(*operands: Any) -> Sequence[Any]:
        arrays = np.broadcast_arrays(*operands) if is_elementwise else operands
        try:
            results = compiled(arrays)(*arrays)
        except LimitError:
            raise
        except HloVizError as error:
            raise RunError(op, str(error), cannot_run=True) from None
        for x, type in zip(results, op.result_types, strict=True):
            if x.dtype != type.dtype or not (is_elementwise or fits(x.shape, type)):
                found = tensor(x.shape, element_name(x.dtype))
                raise RunError(op, f"XLA gives a {found} for its {type}", cannot_run=True)
        return results

    return as_kernel(op, execute)


def _size_operands(op: Op) -> list[int]:
    """The places of the operands that XLA must know when it compiles."""
    if op.short_name in ("dynamic_gather", "dynamic_conv"):
        return [2]
    if op.short_name != "custom_call" or all(type.is_static for type in op.result_types):
        return []
    types = [operand.type for operand in op.operands]
    return [place for place, type in enumerate(types) if type.is_static and type.dtype.kind == "i"]


def _constant(value: Value, array: Any) -> Op:
    return Op(0, "stablehlo.constant", (), (value,), {"value": Attribute.of(array)})


def _specialised(
    op: Op, shapes: Sequence[tuple[int, ...]], result_shape: tuple[int, ...] | None, known: dict[Value, Any]
) -> Op:
    """A copy with ids that don't depend on where it stood, so that equal ops compile once."""
    ids = count(_FRESH_IDS)

    def fresh(value: Value, shape: tuple[int, ...] | None) -> Value:
        return Value(
            next(ids), value.type if shape is None else tensor(shape, value.type.element), value.name
        )

    def copied(block: Block, names: dict[Value, Value], first: Sequence[Op] = ()) -> Block:
        names |= {v: fresh(v, None) for v in (*block.arguments, *(r for o in block.ops for r in o.results))}
        ops = [
            replace(
                inner,
                operands=tuple(names[v] for v in inner.operands),
                results=tuple(names[v] for v in inner.results),
                regions=tuple(Region((copied(region.block, names),)) for region in inner.regions),
            )
            for inner in block.ops
        ]
        return Block(next(ids), tuple(names[v] for v in block.arguments), (*first, *ops))

    def closed(region: Region) -> Region:
        # XLA's regions can't use values from outside.
        names = {value: fresh(value, array.shape) for value, array in known.items()}
        constants = [_constant(names[value], array) for value, array in known.items()]
        return Region((copied(region.block, names, constants),))

    operands = tuple(map(fresh, op.operands, shapes))
    results = tuple(fresh(result, result_shape) for result in op.results)
    return replace(op, operands=operands, results=results, regions=tuple(map(closed, op.regions)))


def _callees(interpreter: Interpreter, op: Op) -> list[Op]:
    found: dict[str, Op] = {}
    pending = [op]
    while pending:
        for name in (name for inner in pending.pop().walk() for name in referenced_symbols(inner)):
            if name not in found and (callee := interpreter.symbol(name)):
                found[name] = callee
                pending.append(callee)
    return list(found.values())


def _program(op: Op, fixed: dict[int, Any], callees: Sequence[Op]) -> Module:
    """A module whose `@main` runs the op.

    It takes all the operands, but uses constants for those in `fixed`.
    """
    literal = {place: replace(op.operands[place], id=2 * _FRESH_IDS + place) for place in fixed}
    ops = (
        *(_constant(literal[place], array) for place, array in fixed.items()),
        op.with_operands(tuple(literal.get(place, value) for place, value in enumerate(op.operands))),
        Op(0, "func.return", op.results),
    )
    signature = Attribute(signature_text((v.type for v in op.operands), op.result_types))
    body = Region((Block(0, op.operands, ops),))
    attributes = {"sym_name": Attribute.of("main"), "function_type": signature}
    functions = (Op(0, "func.func", attributes=attributes, regions=(body,)), *callees)
    return Module(Op(0, "builtin.module", regions=(Region((Block(0, (), functions),)),)), 0)
