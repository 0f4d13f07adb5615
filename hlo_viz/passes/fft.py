"""Lowers an FFT to GPU runtime calls in three steps: onto buffers, onto a stream, into cuFFT and cuBLAS."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from ..ir import Attribute, Op, Value, memref, parse_type
from ..rewrite import Builder, Pass, hlo, pattern
from ..rewrite.attributes import to_attribute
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


@pattern(*hlo("fft"), title="Put the FFT on buffers")
def bufferize_fft(op: Op, b: Builder) -> Value:
    """A tensor is a value, but a GPU library reads one piece of memory and fills another."""
    plan = plan_or_decline(op, b)
    source, target = (memref(type.dims, type.element) for type in (plan.input, plan.output))

    b.stage("buffers", "View the operand as memory, and allocate the output")
    input = b.op("bufferization.to_buffer", op.operands, source, named="input")
    output = b.op("memref.alloc", [], target, named="output", attributes=NO_DYNAMIC_SIZES)

    b.stage("transform", "The FFT now has no result: it writes to the output")
    b.op("lmhlo.fft", [input, output], attributes=lmhlo_attributes(plan))

    b.stage("result", "The filled output is the result")
    b.explain(f"The {plan.kind} of {op.operands[0]} now reads {input} and fills {output}, a new {target}.")
    b.explain(derivation(plan, "in_shape", "out_shape"))
    return b.op("bufferization.to_tensor", [output], plan.output, named="transformed")


@pattern("lmhlo.fft", title="Give the FFT a stream")
def streamify_fft(op: Op, b: Builder) -> None:
    """GPU work is queued on a stream, and a chain of values says in which order."""
    if b.parent.name == "tfrt_gpu.streamify":
        b.skip("it already has a stream")
    plan = plan_or_decline(op, b)

    b.stage("wrap", "Move the FFT into a block that has a chain and a stream")
    with b.region(chain=CHAIN, stream=STREAM) as body:
        chain, stream = body.arguments
        b.keep(op)
        b.op("tfrt.return", [chain])
    b.op("tfrt_gpu.streamify", [], regions=[body])

    b.explain(f"The {plan.kind} from {op.operands[0]} to {op.operands[1]} moves into tfrt_gpu.streamify.")
    b.explain(f"Its block supplies {stream}, to queue GPU work on, and {chain}, to order side effects.")


@pattern("tfrt_gpu.streamify", title="Call cuFFT")
def lower_fft(op: Op, b: Builder, scale_factor: Callable[[int], float]) -> tuple[Value, ...]:
    """Plan, allocate, execute. cuFFT's inverse comes out too large, so cuBLAS scales it."""
    with in_place_of_fft(op, b) as site:
        plan, stream, (input, output) = site.plan, site.stream, site.fft.operands
        if plan.is_empty:
            b.explain(f"{output} is a {plan.output}, with no elements: there is nothing to plan or run.")
        else:
            b.stage("plan", "Describe the transform to cuFFT")
            context = site.call("tfrt_gpu.stream.get_context", [stream], CONTEXT, "context")
            handle = site.call(
                "tfrt_gpu.fft.create", [context], FFT_HANDLE, "plan",
                type=plan.cufft_type, batch=plan.batch, dims=plan.dims,
                in_strides=plan.in_strides, out_strides=plan.out_strides,
            )  # fmt: skip
            b.explain(derivation(plan, "type", "batch", "in_strides", "out_strides"))

            b.stage("workspace", "Allocate the scratch memory that the plan asks for")
            size = site.call("tfrt_gpu.fft.get_workspace_size", [handle], "i64", "size")
            allocator = site.call("tfrt_gpu.allocator.create", [context], ALLOCATOR, "allocator")
            scratch = site.call(
                "tfrt_gpu.mem.allocate", [allocator, stream, size, site.chain], BUFFER, "workspace"
            )

            b.stage("execute", "Queue the transform on the stream")
            operands = [stream, handle, input, output, scratch, site.chain]
            site.chain = site.call(
                "tfrt_gpu.fft.execute", operands, CHAIN, "executed", direction=plan.direction
            )

            if plan.is_inverse:
                b.stage("scale", f"Divide by {plan.points}, once the transform is done")
                count = site.constant(plan.scale_count, "i32", "count")
                scale = site.constant(scale_factor(plan.points), plan.real, "scale")
                stride = site.constant(1, "i32", "stride")
                blas = site.call("tfrt_gpu.blas.create", [context], BLAS_HANDLE, "blas")
                operands = [blas, stream, count, scale, output, stride, site.chain]
                site.chain = site.call("tfrt_gpu.blas.scal", operands, CHAIN, "scaled", **blas_types(plan))
                b.explain(f"cuFFT's inverse is {plan.points} times too large, so cuBLAS multiplies")
                b.explain(f"{output} by {scale_factor(plan.points)}. {derivation(plan, 'count')}")
    return op.results


def lower_fft_to_gpu() -> Pass:
    """Lower FFTs on tensors or buffers to cuFFT and cuBLAS calls in the `tfrt_gpu` dialect."""
    return fft_pass(scale_factor)


def fft_pass(scale_factor: Callable[[int], float]) -> Pass:
    """The lowering, given what an inverse of so many points is multiplied by."""
    return Pass(
        "lower_fft_to_gpu", [bufferize_fft, streamify_fft, lower_fft.using(scale_factor=scale_factor)]
    )


NO_DYNAMIC_SIZES = {"operandSegmentSizes": Attribute("array<i32: 0, 0>")}


def plan_or_decline(fft: Op, b: Builder) -> FftPlan:
    """Every step asks for the whole plan, so an FFT goes all the way down or is not touched."""
    try:
        return plan_of(fft)
    except FftRefusal as refusal:
        b.decline(str(refusal))


def lmhlo_attributes(plan: FftPlan) -> dict[str, Attribute]:
    given = {"fft_length": plan.dims, "fft_type": plan.kind}
    return {name: to_attribute("mhlo", name, value) for name, value in given.items()}


def blas_types(plan: FftPlan) -> dict[str, str]:
    return dict.fromkeys(("typeAlpha", "typeX", "executionType"), BLAS_TYPES[plan.real])


@dataclass
class Site:
    """Where an FFT stands in a streamify block. `chain` is the latest side effect before that point."""

    builder: Builder
    fft: Op
    plan: FftPlan
    stream: Value
    chain: Value

    def call(
        self, name: str, operands: list[Value], result: str, named: str, /, **attributes: object
    ) -> Value:
        return self.builder.op(name, operands, result, named=named, origin=self.fft, attributes=attributes)

    def constant(self, number: float, type: str, named: str) -> Value:
        value = Attribute.constant(number, parse_type(type))
        return self.call(f"tfrt.constant.{type}", [], type, named, value=value)


@contextmanager
def in_place_of_fft(streamify: Op, b: Builder) -> Iterator[Site]:
    """Ops made inside the `with` replace one FFT of the block. What follows it waits for the new chain."""
    fft = _next_fft(streamify, b)
    block = streamify.regions[0].block
    position = block.ops.index(fft)
    before, after = block.ops[:position], block.ops[position + 1 :]
    defined = (*block.arguments, *(result for op in before for result in op.results))
    chain = [value for value in defined if value.type.text == CHAIN][-1]
    site = Site(b, fft, plan_or_decline(fft, b), block.arguments[1], chain)
    with b.reopen(streamify.regions[0]) as body:
        body.ops[:] = before
        yield site
        for op in after:
            b.keep(op.substitute({chain: site.chain}))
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
