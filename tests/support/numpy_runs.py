"""Runs the code that `viz.as_numpy` writes."""

import ast

import numpy as np

import hlo_viz as viz


def run_code(code, *arguments):
    imports = [node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Import | ast.ImportFrom)]
    assert [ast.unparse(node) for node in imports] == ["import numpy as np"]
    scope = {}
    exec(code, scope)
    with np.errstate(all="ignore"):
        results = scope["main"](*arguments)
    if results is None:
        return []
    return list(results) if isinstance(results, tuple) else [results]


def assert_same(got, want, code=""):
    assert len(got) == len(want), code
    for mine, theirs in zip(map(np.asarray, got), map(np.asarray, want), strict=True):
        assert (mine.shape, mine.dtype) == (theirs.shape, theirs.dtype), code
        if theirs.dtype.kind in "fc":
            tolerance = min(500 * np.finfo(theirs.dtype).eps, 0.02)
            scale = np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
            np.testing.assert_allclose(mine, theirs, rtol=tolerance, atol=tolerance * scale, err_msg=code)
        else:
            np.testing.assert_array_equal(mine, theirs, err_msg=code)


def assert_runs_like_the_interpreter(module, *arguments, want=None):
    """The code gives the same results, and does to its arguments what the program does."""
    code = viz.as_numpy(module)
    mine, theirs = ([np.array(x) for x in arguments] for _ in range(2))
    got = run_code(code, *(x if x.ndim else x[()] for x in mine))
    assert_same(got, viz.run(module, *theirs) if want is None else want, code)
    assert_same(mine, theirs, code)
    return code
