"""Listeners, through which a run is observed, or disturbed on purpose."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from ..ir import Block, Op, Value
from .interpreter import Interpreter, Kernel

RunBlock = Callable[[Block, Sequence[Any]], Sequence[Any]]
RunRound = Callable[[Any], Any]


class Listener:
    """Hears of a run's ops and blocks. Each method leaves the run as it is, until a subclass overrides it."""

    interpreter: Interpreter

    def wrap(self, op: Op, kernel: Kernel) -> Kernel:
        """The kernel that runs in place of the op's own. This is asked once, however often the op runs."""
        return kernel

    def keeps(self, value: Value) -> bool:
        """Whether the interpreter must hold the value until its block ends."""
        return False

    def run_block(self, run: RunBlock, block: Block, arguments: Sequence[Any]) -> Sequence[Any]:
        return run(block, arguments)

    def enter_lanes(self, block: Block) -> None:
        """The block is about to run once for many elements."""

    def run_rounds(self, op: Op, run: RunRound, points: Iterable[Any]) -> Iterable[Any] | None:
        """The result of each round of a parallel loop, if this listener runs them."""
        return None


class ObservedInterpreter(Interpreter):
    """An interpreter with listeners. Later listeners wrap earlier ones."""

    def __init__(self, symbol: Callable[[str], Op | None], *listeners: Listener, **limits: Any) -> None:
        super().__init__(symbol, **limits)
        self.listeners = listeners
        self._run_block: RunBlock = super().run_block
        for listener in listeners:
            listener.interpreter = self
            if type(listener).run_block is not Listener.run_block:
                self._run_block = partial(listener.run_block, self._run_block)

    def release(self) -> None:
        super().release()
        self.listeners = ()
        del self._run_block

    def prepare(self, op: Op) -> Kernel:
        kernel = super().prepare(op)
        for listener in self.listeners:
            kernel = listener.wrap(op, kernel)
        return kernel

    def keeps(self, value: Value) -> bool:
        return any(listener.keeps(value) for listener in self.listeners)

    def run_block(self, block: Block, arguments: Sequence[Any] = ()) -> Sequence[Any]:
        return self._run_block(block, arguments)

    def run_lanes(self, block: Block, arguments: Sequence[Any]) -> Sequence[Any]:
        for listener in self.listeners:
            listener.enter_lanes(block)
        return super().run_lanes(block, arguments)

    def run_rounds(self, op: Op, run: RunRound, points: Iterable[Any]) -> Iterable[Any]:
        for listener in self.listeners:
            if (results := listener.run_rounds(op, run, points)) is not None:
                return results
        return super().run_rounds(op, run, points)
