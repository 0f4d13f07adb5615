"""The ops that an FFT is lowered to. Only the plan holds data: a chain, a stream or a handle is None."""

from ...ir import Op
from ..expressions import NOTHING, listed
from ..writer import Spelt, Unspelt, Writer, spells
from .products import transformed

_KINDS = ("R2C", "C2R", "C2C", "D2Z", "Z2D", "Z2Z")
_HANDLES = "stream.get_context allocator.create mem.allocate fft.get_workspace_size blas.create"


@spells("lmhlo.fft")
def fft(w: Writer, op: Op) -> Spelt:
    source, target = map(w.lazy, op.operands)
    w.store(target, "...", transformed(w, op, source))
    return None


@spells("tfrt.new.chain", "tfrt.merge.chains", *(f"tfrt_gpu.{name}" for name in _HANDLES.split()))
def handle(w: Writer, op: Op) -> Spelt:
    w.codes.update(dict.fromkeys(op.results, NOTHING))
    return None


@spells(*(f"tfrt.constant.{type}" for type in ("i32", "i64", "f32", "f64")))
def constant(w: Writer, op: Op) -> Spelt:
    return w.number(op.result.type.dtype.type(op.attr("value")))


@spells("tfrt_gpu.fft.create")
def plan(w: Writer, op: Op) -> Spelt:
    kind = str(op.attr("type")).removeprefix("CUFFT_")
    if kind not in _KINDS:
        raise Unspelt
    lists = (f"{name}={list(op.ints(name))}" for name in ("dims", "in_strides", "out_strides"))
    variable = w.variable(op.result.id, "plan", is_pinned=True)
    w.define(variable, w.code("dict({0})", listed([f'kind="{kind}"', f"batch={op.attr('batch'):d}", *lists])))
    w.codes[op.result] = w.refer(variable, op.result.type)
    return None


@spells("tfrt_gpu.fft.execute")
def execute(w: Writer, op: Op) -> Spelt:
    plan, source, target = map(w.lazy, op.operands[1:4])
    inverse = ", inverse=True" if op.attr("direction") == "CUFFT_INVERSE" else ""
    w.line(w.code(f"cufft({{0}}, {{1}}, **{{2}}{inverse})", source, target, plan))
    return handle(w, op)


@spells("tfrt_gpu.blas.scal")
def scale(w: Writer, op: Op) -> Spelt:
    count, factor, buffer, step = map(w.lazy, op.operands[2:6])
    reals = w.code("{0}.reshape(-1).view({1})", buffer, w.dtype(op.operands[3].type))
    part = w.code("{0}[:{1}]" if step.number == 1 else "{0}[::{2}][:{1}]", reals, count, step)
    w.line(part, " *= ", factor)
    return handle(w, op)
