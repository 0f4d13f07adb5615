"""A function through which steps are checked, and what its steps share so as not to work it out again."""

from collections.abc import Sequence

from ..errors import HloVizError
from ..execute.interpreter import RunError, RunLimitError, TimeLimitError
from ..ir import Graph
from ..rewrite import Step
from .budget import Budget
from .evidence import OWN_ARRAYS
from .inputs.selection import Selection
from .programs.arrays import Input, arrays_in, bytes_in
from .programs.program import Program
from .samples.store import SampleStore
from .verdicts import Stage

_KEPT_ASIDE = 2**16


class Subject:
    """A function through whose arguments steps are checked, with its inputs, samples and last runs.

    `own` is the user's input, if they gave one, and `own_name` what a verdict calls it. With `makes_inputs`,
    others are made up from `seed`.
    """

    def __init__(
        self,
        name: str,
        own: Input | None,
        makes_inputs: bool,
        seed: int,
        steps: Sequence[Step],
        own_name: str = OWN_ARRAYS,
    ) -> None:
        self.name, self.own, self.makes_inputs, self.seed = name, own, makes_inputs, seed
        self.own_name = own_name
        dynamic_size = max((x.size for x in arrays_in(own.arguments if own else ())), default=0)
        self.samples = SampleStore(steps, dynamic_size)
        self._programs: dict[int, Program] = {}
        # By the function's type. The first program's come first, so that they don't depend on who asked.
        self._selections: dict[str, Selection] = {}
        self._has_tried_the_first_program = False
        self._obstacles: dict[Stage, tuple[RunError | RunLimitError, int]] = {}

    def program(self, graph: Graph) -> Program:
        """The function at the graph's time.

        One step's `after` is the next one's `before`, and keeps its runs.
        """
        if graph.time not in self._programs:
            for time in [time for time in self._programs if abs(time - graph.time) > 1]:
                self._programs.pop(time).release()
            self._programs[graph.time] = Program.named(self.name, graph)
        return self._programs[graph.time]

    def seeded(self, graph: Graph, budget: Budget) -> Selection:
        """The function's seeded inputs. Raises HloVizError if it runs to its end on no made-up input."""
        header = graph.symbol(self.name)
        signature = header.attributes["function_type"].text if header else ""
        if signature not in self._selections and not self._has_tried_the_first_program:
            first = Graph(graph.history, 0)
            try:
                chosen = Selection(self.program(first), self.seed, budget)
                self._selections[self.program(first).function.attributes["function_type"].text] = chosen
            except TimeLimitError:
                raise
            except HloVizError:
                if graph.time == 0:
                    raise
            self._has_tried_the_first_program = True
        if signature not in self._selections:
            program = self.program(graph)
            fitting = (
                s for s in self._selections.values() if all(program.takes(i.arguments) for i in s.inputs)
            )
            self._selections[signature] = next(fitting, None) or Selection(program, self.seed, budget)
        return self._selections[signature]

    def obstacle(self, stage: Stage, graph: Graph) -> HloVizError | None:
        """What kept this stage's inputs from running at an earlier step, if the op at fault remains."""
        error, time = self._obstacles.get(stage, (None, 0))
        if error and error.op and time <= graph.time and error.op.id in graph:
            return error
        return None

    def remember_obstacle(self, stage: Stage, graph: Graph, error: HloVizError | None) -> None:
        if isinstance(error, RunLimitError) or (isinstance(error, RunError) and error.cannot_run):
            self._obstacles[stage] = error, graph.time

    def set_aside(self) -> None:
        """Lets go of all that is large, while another function is checked."""
        self.samples.clear()
        while self._programs:
            self._programs.popitem()[1].release()
        inputs = (input for selection in self._selections.values() for input in selection.inputs)
        if sum(bytes_in(input.arguments) for input in inputs) > _KEPT_ASIDE:
            self._selections, self._has_tried_the_first_program = {}, False
