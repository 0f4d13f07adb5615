"""Runs a lowered program and notes, for each runtime op, how long it took and what it made."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from ...ir import Module, Op
from ..interpreter import MAX_BYTES, Kernel
from ..listening import Listener, ObservedInterpreter
from ..running import Results, run_entry, symbols_of
from .device import FftHandle
from .ops import DIALECTS
from .session import session_of


@dataclass(frozen=True)
class OpRecord:
    """One executed op. `seconds` leaves out the copies between host and device.

    `workspace_size` is in bytes, for the ops that make or measure a plan, and None on the CPU.
    With `snapshots`, fft.execute has the `input` that it read, and it and blas.scal the `output` they left.
    """

    op_id: int
    name: str
    seconds: float
    description: str
    workspace_size: int | None = None
    input: NDArray[Any] | None = None
    output: NDArray[Any] | None = None


@dataclass(frozen=True)
class Profile:
    """A run's results, and a record of each runtime op. `clock` says how the ops were timed."""

    results: Results
    ops: tuple[OpRecord, ...]
    clock: str

    @property
    def device(self) -> str:
        return self.results.device


def profile(
    module: Module,
    *arrays: Any,
    entry: str | None = None,
    device: str = "auto",
    snapshots: bool = False,
    max_bytes: int = MAX_BYTES,
) -> Profile:
    """Like `viz.run`, but waits for each runtime op before it starts the next."""
    profiler = _Profiler(takes_snapshots=snapshots)
    interpreter = ObservedInterpreter(symbols_of(module), profiler, device=device, max_bytes=max_bytes)
    results = run_entry(interpreter, module, arrays, entry)
    on_gpu = bool(profiler.records) and session_of(interpreter).device.is_gpu
    return Profile(results, tuple(profiler.records), "CUDA events" if on_gpu else "perf_counter")


class _Profiler(Listener):
    def __init__(self, *, takes_snapshots: bool) -> None:
        self.takes_snapshots = takes_snapshots
        self.records: list[OpRecord] = []

    def wrap(self, op: Op, kernel: Kernel) -> Kernel:
        if op.dialect not in DIALECTS or op.regions:
            return kernel
        return lambda *operands: self._record(op, kernel, operands)

    def _record(self, op: Op, kernel: Kernel, operands: Sequence[Any]) -> Any:
        session = session_of(self.interpreter)
        pairs = zip(op.operands, operands, strict=True)
        buffers = [x for value, x in pairs if value.type.kind == "memref"] if self.takes_snapshots else []
        input = session.snapshot(buffers[0]) if len(buffers) == 2 else None

        watches = [session.device.stopwatch()]
        session.on_staged = lambda: watches.append(session.device.stopwatch())
        result = kernel(*operands)
        seconds = watches[-1]()

        output = session.snapshot(buffers[-1]) if buffers else None
        handle = next((item for item in (result, *operands) if isinstance(item, FftHandle)), None)
        description = _describe(op, operands, result, session.device.is_gpu)
        size = handle.workspace_size if handle else None
        self.records.append(OpRecord(op.id, op.name, seconds, description, size, input, output))
        return result


def _describe(op: Op, operands: Sequence[Any], result: Any, on_gpu: bool) -> str:
    library = "cuFFT" if on_gpu else "NumPy"
    match op.short_name:
        case "stream.get_context":
            return "the stream's CUDA context" if on_gpu else "a placeholder: the CPU has no context"
        case "fft.create":
            spec = result.spec
            return f"a {library} plan: {spec.type}, {spec.batch} of {list(spec.dims)}"
        case "fft.get_workspace_size":
            return f"{result:,} bytes" if on_gpu else "unknown on the CPU: only cuFFT can say"
        case "allocator.create":
            return "CuPy's memory pool" if on_gpu else "a placeholder: NumPy allocates for itself"
        case "mem.allocate":
            return (
                f"{result.size:,} bytes, which the plan holds" if on_gpu else "nothing to allocate on the CPU"
            )
        case "fft.execute":
            return f"a chain: {library} has filled {op.operands[3]}"
        case "blas.create":
            return "CuPy's cuBLAS handle" if on_gpu else "a placeholder: NumPy does the scaling"
        case "blas.scal":
            count, scale = max(operands[2], 0), operands[3]
            return f"a chain: {count:,} reals of {op.operands[4]} are multiplied by {scale!s}"
    return str(result) if op.short_name.startswith("constant") else "a chain"
