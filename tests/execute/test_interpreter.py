import itertools
from types import SimpleNamespace

import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.execute import interpreter
from hlo_viz.execute.interpreter import Interpreter, TimeLimitError


def test_a_deadline_stops_straight_line_code(monkeypatch):
    module = viz.from_jax(lambda x: sum([x] * 200, x), np.float32(1))
    function, arguments = module.functions["main"], [np.float32(1)]
    monkeypatch.setattr(interpreter, "time", SimpleNamespace(monotonic=itertools.count().__next__))
    with pytest.raises(TimeLimitError):
        Interpreter(module.functions.get, deadline=3).call(function, arguments)
    assert Interpreter(module.functions.get, deadline=1000).call(function, arguments) == (201,)
