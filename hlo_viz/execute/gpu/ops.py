"""What `lmhlo.fft` and the ops of `tfrt` and `tfrt_gpu` do. A chain, stream or context holds no data."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import HloVizError
from ...ir import Op, parse_type
from ...passes.fft import ALLOCATOR, BLAS_HANDLE, BUFFER, CHAIN, CONTEXT, FFT_HANDLE, STREAM
from ...passes.fft_plan import BLAS_TYPES, FORWARD, INVERSE
from ...passes.fft_refusals import check_shapes, is_dense_row_major, kind_of, length_of
from ..interpreter import Interpreter, Kernel, prepares
from .device import FftHandle
from .session import session_of
from .spec import FftSpec

DIALECTS = ("tfrt", "tfrt_gpu")
_REALS = {name: element for element, name in BLAS_TYPES.items()}


@dataclass(frozen=True)
class Workspace:
    """The size of a workspace. CuPy's plan allocates the memory itself, and can't be given other memory."""

    size: int


@prepares("lmhlo.fft")
def fft(interpreter: Interpreter, op: Op) -> Kernel:
    """The FFT before it is lowered. The lowering must keep this meaning, so it shares no code with it."""
    if op.results or [value.type.kind for value in op.operands] != ["memref", "memref"]:
        raise HloVizError("expected an input memref, an output memref and no result")
    kind, dims = kind_of(op), length_of(op)
    if not dims:
        raise HloVizError("fft_length is empty")
    for value, is_real in zip(op.operands, (kind == "RFFT", kind == "IRFFT"), strict=True):
        if value.type.dtype.kind != ("f" if is_real else "c"):
            raise HloVizError(
                f"{kind} needs {value} to be {'real' if is_real else 'complex'}, not {value.type}"
            )
    transform = getattr(np.fft, f"{kind.lower()}n")

    def run(input: NDArray[Any], output: NDArray[Any]) -> tuple[()]:
        check_shapes(kind, dims, input.shape, output.shape)
        if output.size:
            output[...] = transform(input, dims, range(-len(dims), 0))
        return ()

    return run


@prepares("tfrt_gpu.streamify")
def streamify(interpreter: Interpreter, op: Op) -> Kernel:
    blocks = [[value.type.text for value in block.arguments] for block in op.blocks if block.ops]
    if len(op.regions) != 1 or blocks != [[CHAIN, STREAM]]:
        raise HloVizError(f"expected one region, with the arguments {CHAIN} and {STREAM}")
    session, region = session_of(interpreter), op.regions[0]
    if region.block.terminator.name != "tfrt.return":
        raise HloVizError(f"expected the block to end with tfrt.return, not {region.block.terminator.name}")
    may_defer = all(inner.dialect in DIALECTS for inner in op.walk())

    def run(*operands: Any) -> Any:
        outer, session.may_defer = session.may_defer, may_defer
        try:
            _chain, *results = interpreter.run_region(region, (CHAIN, STREAM))
            session.settle()
        finally:
            session.may_defer = outer
            session.abandon()
        return results[0] if len(op.results) == 1 else results

    return run


@prepares(*(f"tfrt.constant.{type}" for type in ("i32", "i64", "f32", "f64")))
def constant(interpreter: Interpreter, op: Op) -> Kernel:
    type = op.name.rpartition(".")[2]
    _expect(op, [], type)
    if not isinstance(op.attr("value"), int if type.startswith("i") else float):
        raise HloVizError(f"expected an {type} as its value")
    number = np.array(op.attr("value")).astype(parse_type(type).dtype)[()]
    return lambda: number


@prepares("tfrt.new.chain", "tfrt.merge.chains")
def chain(interpreter: Interpreter, op: Op) -> Kernel:
    """A chain that orders nothing: ops run in program order on one stream, which every chain allows."""
    _expect(op, [value.type.text for value in op.operands], CHAIN)
    return lambda *operands: CHAIN


@prepares("tfrt_gpu.stream.get_context")
def get_context(interpreter: Interpreter, op: Op) -> Kernel:
    _expect(op, [STREAM], CONTEXT)
    return lambda stream: CONTEXT


@prepares("tfrt_gpu.fft.create")
def fft_create(interpreter: Interpreter, op: Op) -> Kernel:
    _expect(op, [CONTEXT], FFT_HANDLE)
    session, spec = session_of(interpreter), FftSpec.of(op)

    def run(context: str) -> FftHandle:
        spec.require_no_overlap()  # Only now, so that the checker finds a miscompile, not an op it can't run.
        return session.device.plan(spec)

    return run


@prepares("tfrt_gpu.fft.get_workspace_size")
def get_workspace_size(interpreter: Interpreter, op: Op) -> Kernel:
    _expect(op, [FFT_HANDLE], "i64")
    return lambda handle: np.int64(handle.workspace_size or 0)


@prepares("tfrt_gpu.allocator.create")
def allocator_create(interpreter: Interpreter, op: Op) -> Kernel:
    _expect(op, [CONTEXT], ALLOCATOR)
    return lambda context: ALLOCATOR


@prepares("tfrt_gpu.mem.allocate")
def mem_allocate(interpreter: Interpreter, op: Op) -> Kernel:
    _expect(op, [ALLOCATOR, STREAM, "i64", CHAIN], BUFFER)
    return lambda allocator, stream, size, chain: Workspace(int(size))


@prepares("tfrt_gpu.fft.execute")
def fft_execute(interpreter: Interpreter, op: Op) -> Kernel:
    _expect(op, [STREAM, FFT_HANDLE, "memref", "memref", BUFFER, CHAIN], CHAIN)
    session, direction = session_of(interpreter), op.attr("direction")
    if direction not in (FORWARD, INVERSE):
        raise HloVizError(f"unknown direction {direction!r}: expected {FORWARD} or {INVERSE}")

    def run(stream: str, handle: FftHandle, input: Any, output: Any, workspace: Workspace, chain: str) -> str:
        spec, needed = handle.spec, handle.workspace_size or 0
        spec.input.check("input", input)
        spec.output.check("output", output)
        if workspace.size < needed:
            raise HloVizError(f"the plan needs a workspace of {needed:,} bytes, but got {workspace.size:,}")
        if spec.batch:
            source = session.input(spec, input)
            target = session.output(output, is_overwritten=spec.output.covers(output.size))
            session.on_staged()
            session.device.execute(handle, source, target, direction == INVERSE)
            session.computed()
        return chain

    return run


@prepares("tfrt_gpu.blas.create")
def blas_create(interpreter: Interpreter, op: Op) -> Kernel:
    """A placeholder, since CuPy keeps one cuBLAS handle for each thread and device."""
    _expect(op, [CONTEXT], BLAS_HANDLE)
    return lambda context: BLAS_HANDLE


@prepares("tfrt_gpu.blas.scal")
def blas_scal(interpreter: Interpreter, op: Op) -> Kernel:
    types = [op.attr(name) for name in ("typeAlpha", "typeX", "executionType")]
    if len(set(types)) != 1 or types[0] not in _REALS:
        raise HloVizError(
            f"typeAlpha, typeX and executionType must all be {' or '.join(_REALS)}, not {types}"
        )
    real = _REALS[types[0]]
    _expect(op, [BLAS_HANDLE, STREAM, "i32", real, "memref", "i32", CHAIN], CHAIN)
    session, dtype = session_of(interpreter), parse_type(real).dtype
    allowed = dtype, parse_type(f"complex<{real}>").dtype

    def run(blas: str, stream: str, n: Any, alpha: Any, x: Any, stride_x: Any, chain: str) -> str:
        if x.dtype not in allowed:
            raise HloVizError(f"typeX is {types[0]}, but the buffer holds {x.dtype}")
        count, stride, held = int(n), int(stride_x), x.nbytes // dtype.itemsize
        if count <= 0 or stride <= 0:  # cuBLAS does nothing, and reports no error.
            return chain
        if (count - 1) * stride >= held:
            raise HloVizError(f"it scales {count:,} reals at stride {stride}, but the buffer has {held:,}")
        reals = session.output(x).view(dtype)
        session.on_staged()
        session.device.scale(reals, count, alpha, stride)
        session.computed()
        return chain

    return run


def _expect(op: Op, operands: list[str], result: str) -> None:
    """Raises unless the op has these types. MLIR does not know these dialects, so no verifier has looked."""
    found = ["memref" if value.type.kind == "memref" else value.type.text for value in op.operands]
    results = [type.text for type in op.result_types]
    if (found, results) != (operands, [result]):
        got = f"({', '.join(found)}) -> ({', '.join(results)})"
        raise HloVizError(f"expected ({', '.join(operands)}) -> {result}, but got {got}")
    for value in op.operands:
        if value.type.kind == "memref" and value.type.is_static and not is_dense_row_major(value.type):
            raise HloVizError(f"expected dense row-major layout, but {value} is a {value.type}")
