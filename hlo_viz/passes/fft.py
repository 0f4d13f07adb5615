"""Lowers an FFT to GPU runtime calls in three steps: onto buffers, onto a stream, into cuFFT and cuBLAS."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import numpy as np

from ..ir import Attribute, Op, Type, Value, hlo, memref, parse_type
from ..rewrite import Builder, Pass
from .common import Values, pattern
from .fft_facts import derivation
from .fft_plan import BLAS_TYPES, FftPlan, scale_factor
from .fft_refusals import FftRefusal, plan_of

CHAIN = "!tfrt.chain"
STREAM = "!tfrt_gpu.stream"
CONTEXT = "!tfrt_gpu.context"
FFT_HANDLE = "!tfrt_gpu.fft.handle"
ALLOCATOR = "!tfrt_gpu.allocator"
BUFFER = "!tfrt_gpu.buffer"
BLAS_HANDLE = "!tfrt_gpu.blas.handle"
# The type of each runtime call's result, and the call's role.
_CALLS = {
    "stream.get_context": (CONTEXT, "context"),
    "fft.create": (FFT_HANDLE, "plan"),
    "fft.get_workspace_size": ("i64", "size"),
    "allocator.create": (ALLOCATOR, "allocator"),
    "mem.allocate": (BUFFER, "workspace"),
    "fft.execute": (CHAIN, "executed"),
    "blas.create": (BLAS_HANDLE, "blas"),
    "blas.scal": (CHAIN, "scaled"),
}
NO_DYNAMIC_SIZES = {"operandSegmentSizes": Attribute("array<i32: 0, 0>")}
# What an inverse of so many points is multiplied by.
Scale = Callable[[int], float]


@pattern(*hlo("fft"), title="Put the FFT on buffers", picture="fft")
def bufferize_fft(op: Op, b: Builder) -> Value:
    """A tensor is a value, but a GPU library reads and fills memory."""
    plan = plan_or_decline(op, b)
    source, target = buffer_type(plan.input), buffer_type(plan.output)

    b.stage("buffers")
    input = b.op("bufferization.to_buffer", op.operands, source, named="input")
    output = allocate(b, target)

    b.stage("transform")
    b.op("lmhlo.fft", [input, output], attributes=attributes(plan), role="fft")

    b.stage("result")
    narrate_buffers(op, b, plan, input, output)
    type = plan.output
    return b.op("bufferization.to_tensor", [output], type, named="transformed")


@pattern("lmhlo.fft", title="Give the FFT a stream", picture="fft")
def streamify_fft(op: Op, b: Builder) -> None:
    """GPU work is queued on a stream, and a chain says in which order."""
    if b.parent.name == "tfrt_gpu.streamify":
        b.skip("it already has a stream")
    plan = plan_or_decline(op, b)

    b.stage("wrap")
    with b.region(chain=CHAIN, stream=STREAM) as body:
        chain, stream = body.arguments
        b.keep(op, role="fft")
        b.op("tfrt.return", [chain])
    b.op("tfrt_gpu.streamify", [], regions=[body])
    narrate_stream(op, b, plan, chain, stream)


@pattern("tfrt_gpu.streamify", title="Call cuFFT", picture="fft")
def lower_fft(op: Op, b: Builder, scale_factor: Scale) -> Values:
    with in_place_of_fft(op, b) as gpu:
        plan, stream, call = gpu.plan, gpu.stream, gpu.call
        narrate_calls(b, plan, gpu.fft.operands[1], scale_factor)
        if plan.is_empty:
            return op.results

        b.stage("plan")
        context = call("stream.get_context", stream)
        handle = call("fft.create", context, **layout(plan))

        b.stage("workspace")
        size = call("fft.get_workspace_size", handle)
        allocator = call("allocator.create", context)
        scratch = call("mem.allocate", allocator, stream, size, gpu.chain)

        b.stage("execute")
        operands = stream, handle, *gpu.fft.operands, scratch, gpu.chain
        gpu.chain = call("fft.execute", *operands, direction=plan.direction)
        if plan.is_inverse:
            scale_output(b, gpu, context, scale_factor(plan.points))
    return op.results


def lower_fft_to_gpu() -> Pass:
    """Lower FFTs on tensors or buffers to cuFFT and cuBLAS calls in the `tfrt_gpu` dialect."""
    return fft_pass(scale_factor)


def fft_pass(scale_factor: Scale) -> Pass:
    return Pass(
        "lower_fft_to_gpu", [bufferize_fft, streamify_fft, lower_fft.using(scale_factor=scale_factor)]
    )


def plan_or_decline(fft: Op, b: Builder) -> FftPlan:
    """The FFT's plan.

    Every step asks for the whole plan, so an FFT goes all the way down or is not touched.
    """
    try:
        return plan_of(fft)
    except FftRefusal as refusal:
        b.decline(str(refusal))


def buffer_type(type: Type) -> Type:
    return memref(type.dims, type.element)


def allocate(b: Builder, type: Type) -> Value:
    return b.op("memref.alloc", [], type, named="output", attributes=NO_DYNAMIC_SIZES)


def attributes(plan: FftPlan) -> dict[str, object]:
    return {
        "fft_length": np.array(plan.dims, np.int64),
        "fft_type": Attribute(f"#mhlo<fft_type {plan.kind}>"),
    }


def layout(plan: FftPlan) -> dict[str, object]:
    strides = {"in_strides": plan.in_strides, "out_strides": plan.out_strides}
    return {"type": plan.cufft_type, "batch": plan.batch, "dims": plan.dims, **strides}


@dataclass
class CallBuilder:
    """Makes runtime calls where an FFT stands. `chain` is the latest side effect before that point."""

    builder: Builder
    fft: Op
    plan: FftPlan
    stream: Value
    chain: Value

    def call(self, name: str, /, *operands: Value, **attributes: object) -> Value:
        type, role = _CALLS[name]
        return self.builder.op(f"tfrt_gpu.{name}", operands, type, role=role, origin=self.fft, **attributes)

    def constant(self, number: float, type: str, role: str) -> Value:
        value = Attribute.constant(number, parse_type(type))
        return self.builder.op(f"tfrt.constant.{type}", [], type, role=role, origin=self.fft, value=value)


def scale_output(b: Builder, gpu: CallBuilder, context: Value, factor: float) -> None:
    """Has cuBLAS scale the output, as cuFFT's inverse comes out too large."""
    b.stage("scale")
    count = gpu.constant(gpu.plan.scale_count, "i32", "count")
    scale = gpu.constant(factor, gpu.plan.real, "scale")
    stride = gpu.constant(1, "i32", "stride")
    operands = gpu.call("blas.create", context), gpu.stream, count, scale, gpu.fft.operands[1], stride
    types = dict.fromkeys(("typeAlpha", "typeX", "executionType"), BLAS_TYPES[gpu.plan.real])
    gpu.chain = gpu.call("blas.scal", *operands, gpu.chain, **types)


@contextmanager
def in_place_of_fft(streamify: Op, b: Builder) -> Iterator[CallBuilder]:
    """Ops made inside the `with` replace one FFT of the block. What follows it waits for the new chain."""
    fft = _next_fft(streamify, b)
    b.role("fft", fft)
    block = streamify.regions[0].block
    position = block.ops.index(fft)
    before, after = block.ops[:position], block.ops[position + 1 :]
    defined = (*block.arguments, *(result for op in before for result in op.results))
    chain = [value for value in defined if value.type.text == CHAIN][-1]
    gpu = CallBuilder(b, fft, plan_or_decline(fft, b), block.arguments[1], chain)
    with b.reopen(streamify.regions[0]) as body:
        body.ops[:] = before
        yield gpu
        for op in after:
            b.keep(op.substitute({chain: gpu.chain}))
    b.keep(streamify, regions=[body])


def _next_fft(streamify: Op, b: Builder) -> Op:
    """The first FFT in the block that can be lowered, or else the first."""
    blocks = list(streamify.blocks)
    ffts = [op for block in blocks for op in block.ops if op.name == "lmhlo.fft"]
    if not ffts:
        b.skip("it holds no lmhlo.fft")
    arguments = [argument.type.text for argument in blocks[0].arguments]
    if len(streamify.regions) != 1 or len(blocks) != 1 or arguments[:2] != [CHAIN, STREAM]:
        b.decline(f"expected one block, with the arguments {CHAIN} and {STREAM}")
    if blocks[0].terminator.name != "tfrt.return":
        b.decline(f"expected the block to end with tfrt.return, not {blocks[0].terminator.name}")
    for fft in ffts:
        with suppress(FftRefusal):
            plan_of(fft)
            return fft
    return ffts[0]


def narrate_buffers(op: Op, b: Builder, plan: FftPlan, input: Value, output: Value) -> None:
    b.caption("buffers", "View the operand as memory, and allocate the output")
    b.caption("transform", "The FFT now has no result: it writes to the output")
    b.caption("result", "The filled output is the result")
    b.explain(f"The {plan.kind} of {op.operands[0]} now reads {input} and fills {output},")
    b.explain(f"a new {output.type}. {derivation(plan, 'in_shape', 'out_shape')}")


def narrate_stream(op: Op, b: Builder, plan: FftPlan, chain: Value, stream: Value) -> None:
    b.caption("wrap", "Move the FFT into a block that has a chain and a stream")
    b.explain(f"The {plan.kind} from {op.operands[0]} to {op.operands[1]} moves into tfrt_gpu.streamify.")
    b.explain(f"Its block supplies {stream}, to queue GPU work on, and {chain}, to order side effects.")


def narrate_calls(b: Builder, plan: FftPlan, output: Value, scale_factor: Scale) -> None:
    if plan.is_empty:
        b.explain(f"{output} is a {plan.output}, with no elements: there is nothing to plan or run.")
        return
    b.caption("plan", "Describe the transform to cuFFT")
    b.caption("workspace", "Allocate the scratch memory that the plan asks for")
    b.caption("execute", "Queue the transform on the stream")
    b.explain(derivation(plan, "type", "batch", "in_strides", "out_strides"))
    if plan.is_inverse:
        b.caption("scale", f"Divide by {plan.points}, once the transform is done")
        b.explain(f"cuFFT's inverse is {plan.points} times too large, so cuBLAS multiplies")
        b.explain(f"{output} by {scale_factor(plan.points)}. {derivation(plan, 'count')}")
