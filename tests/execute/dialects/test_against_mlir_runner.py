"""Generated programs give what MLIR's own machine code gives, as written and on their way down to it."""

import os
from functools import cache

import numpy as np
import pytest

import hlo_viz as viz
from tests.support.mlir_cases import FAMILIES, cases_of, program_of
from tests.support.mlir_runner import lowerings, needs_runner, printed_by
from tests.support.tools import TOOL

pytestmark = needs_runner
SEED = int(os.environ.get("HLO_VIZ_SEED", "0"))


@cache
def compiled(family):
    cases = cases_of(family, 2, SEED)
    texts = {"source": program_of(cases)}
    texts |= lowerings(texts["source"])
    return cases, texts, printed_by(texts["branches"])


@pytest.mark.parametrize("stage", ["source", "branches"])
@pytest.mark.parametrize("family", FAMILIES)
def test_the_interpreter_agrees_with_machine_code(family, stage):
    cases, texts, expected = compiled(family)
    module = viz.parse(texts[stage], tool=TOOL)
    printed = [
        (f"output {place} of {case.name}", x.ravel())
        for case in cases
        for place, x in enumerate(viz.run(module, entry=f"run_{case.name}").printed)
    ]
    assert len(printed) == len(expected) >= len(cases)
    for (name, x), words in zip(printed, expected, strict=True):
        if x.dtype.kind == "f":
            # The runner prints six digits.
            np.testing.assert_allclose(x, np.array(words, float), rtol=2e-5, atol=1e-4, err_msg=name)
        else:
            assert x.tolist() == list(map(int, words)), name
