"""Runs a lowered FFT on CuPy arrays, again and again, with nothing copied to or from the host."""

from collections import defaultdict
from typing import Any

from ...errors import HloVizError
from ...ir import Module, Op, Value
from ..arguments import argument_types, find_entry
from ..interpreter import Interpreter, Kernel
from ..running import symbols_of
from .choice import open_gpu
from .ops import DIALECTS


class ResidentProgram:
    """`ResidentProgram(module)(*arrays)` queues the work on CuPy's current stream, and does not wait for it.

    The program may hold only calls and lowered FFTs. Its ops are read once, so use one for each thread.
    """

    def __init__(self, module: Module, entry: str | None = None) -> None:
        self._interpreter = _ResidentInterpreter(module)
        self._function = find_entry(module, entry)
        self._types = argument_types(self._function)

    def __call__(self, *arrays: Any) -> tuple[Any, ...]:
        if len(arrays) != len(self._types):
            raise HloVizError(f"the program takes {len(self._types)} array(s), but was given {len(arrays)}")
        cupy = self._interpreter.gpu.cupy
        for index, (array, type) in enumerate(zip(arrays, self._types, strict=True)):
            if not isinstance(array, cupy.ndarray):
                problem = f"it is a {array.__class__.__name__}"
            elif (array.shape, array.dtype) != (type.shape, type.dtype):
                problem = f"it has shape {array.shape} and dtype {array.dtype}"
            elif not array.flags.c_contiguous:
                problem = "it is not C-contiguous"
            elif array.device.id != cupy.cuda.runtime.getDevice():
                problem = f"it is on GPU {array.device.id}, which is not the current one"
            else:
                continue
            raise HloVizError(f"argument {index} must be a CuPy array for {type}, but {problem}")
        self._interpreter.executed = 0
        return tuple(self._interpreter.call(self._function, arrays))


class _ResidentInterpreter(Interpreter):
    def __init__(self, module: Module) -> None:
        super().__init__(symbols_of(module), device="gpu")
        self.gpu = open_gpu()
        self._allocated = {op.result for op in module.walk() if op.name == "memref.alloc"}
        self._users: defaultdict[Value, list[Op]] = defaultdict(list)
        for op in module.walk():
            for operand in op.operands:
                self._users[operand].append(op)

    def prepare(self, op: Op) -> Kernel:
        if op.dialect in DIALECTS or op.name == "func.call":
            return super().prepare(op)
        if op.name == "memref.alloc":
            shape, dtype = op.result.type.static_dims, op.result.type.dtype
            return lambda: self.gpu.cupy.empty(shape, dtype)
        if op.name in ("bufferization.to_buffer", "bufferization.to_tensor"):
            return self.gpu.copy if self._may_be_written_later(op) else lambda array: array
        raise HloVizError(f"{op.name} does not run on device arrays, only lowered FFTs do: use viz.run")

    def _may_be_written_later(self, cast: Op) -> bool:
        """If not, the tensor and the buffer can share their memory."""
        if cast.name == "bufferization.to_tensor":
            (buffer,) = cast.operands
            *earlier, last = self._users[buffer]
            is_private = buffer in self._allocated and all(user.dialect in DIALECTS for user in earlier)
            return not is_private or last is not cast
        return any(
            user.name != "tfrt_gpu.fft.execute" or cast.result in user.operands[3:]
            for user in self._users[cast.result]
        )
