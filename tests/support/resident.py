"""Runs a lowered FFT on CuPy arrays, again and again, so that it can be timed without the host's copies."""

from collections import defaultdict

from hlo_viz.errors import HloVizError
from hlo_viz.execute.arguments import argument_types, find_entry
from hlo_viz.execute.gpu.choice import open_gpu
from hlo_viz.execute.gpu.ops import DIALECTS
from hlo_viz.execute.gpu.session import Session
from hlo_viz.execute.interpreter import Interpreter
from hlo_viz.execute.running import symbols_of


class ResidentProgram:
    """`ResidentProgram(module)(*arrays)` queues the work on CuPy's current stream, and does not wait for it.

    The program may hold only calls and lowered FFTs. Its ops are read once, so use one for each thread.
    IRFFT's operand goes through the host to be made Hermitian, unless `is_hermitian` promises that it is.
    """

    def __init__(self, module, *, is_hermitian=False):
        self._interpreter = _ResidentInterpreter(module, is_hermitian)
        self._function = find_entry(module, None)
        self._types = argument_types(self._function)

    def __call__(self, *arrays):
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
            elif array.data.ptr % 16:
                problem = "it is not at a multiple of 16 bytes, as cuFFT needs"
            elif array.device.id != cupy.cuda.runtime.getDevice():
                problem = f"it is on GPU {array.device.id}, which is not the current one"
            else:
                continue
            raise HloVizError(f"argument {index} must be a CuPy array for {type}, but {problem}")
        self._interpreter.executed = 0
        return tuple(self._interpreter.call(self._function, arrays))


class _ResidentSession(Session):
    """A session in which a memref is a CuPy array, so there is nothing to mirror."""

    def __init__(self, is_hermitian):
        super().__init__("gpu")
        self._is_hermitian = is_hermitian

    def input(self, spec, memref):
        if not spec.is_to_real:
            return memref.reshape(-1)
        return (
            self.device.copy(memref).reshape(-1) if self._is_hermitian else super().input(spec, memref.get())
        )

    def output(self, memref, *, is_overwritten=False):
        return memref.reshape(-1)


class _ResidentInterpreter(Interpreter):
    def __init__(self, module, is_hermitian):
        super().__init__(symbols_of(module), device="gpu")
        self.state["gpu"] = _ResidentSession(is_hermitian)
        self.gpu = open_gpu()
        self._allocated = {op.result for op in module.walk() if op.name == "memref.alloc"}
        self._users = defaultdict(list)
        for op in module.walk():
            for operand in op.operands:
                self._users[operand].append(op)

    def prepare(self, op):
        if op.dialect in DIALECTS or op.name == "func.call":
            return super().prepare(op)
        if op.name == "memref.alloc":
            shape, dtype = op.result.type.static_dims, op.result.type.dtype
            return lambda: self.gpu.cupy.empty(shape, dtype)
        if op.name in ("bufferization.to_buffer", "bufferization.to_tensor"):
            return self.gpu.copy if self._may_be_written_later(op) else lambda array: array
        raise HloVizError(f"{op.name} does not run on device arrays, only lowered FFTs do: use viz.run")

    def _may_be_written_later(self, cast):
        """Whether a cast's buffer may change later. If not, the tensor can share its memory."""
        if cast.name == "bufferization.to_tensor":
            (buffer,) = cast.operands
            *earlier, last = self._users[buffer]
            is_private = buffer in self._allocated and all(user.dialect in DIALECTS for user in earlier)
            return not is_private or last is not cast
        return any(
            user.name != "tfrt_gpu.fft.execute" or cast.result in user.operands[3:]
            for user in self._users[cast.result]
        )
