"""Runs a lesson's cells as a kernel would. Only test_lessons.py may use this, so that each runs once."""

import ast
import io
import json
import shutil
import warnings
from contextlib import chdir, redirect_stdout
from functools import cache
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from IPython.core.compilerop import CachingCompiler
from ipywidgets import Widget

from tests.course.lessons import cells_of


class Output(NamedTuple):
    value: Any
    printed: str


class Run(NamedTuple):
    """The variables after Run All, what each code cell gave, by its source, and the warnings shown."""

    variables: dict[str, Any]
    outputs: dict[str, Output]
    warned: list[str]


def run_cell(source, variables):
    """The value of the last line."""
    # Under this name, `inspect` finds the source of a pattern, as it does in a notebook.
    name = CachingCompiler().cache(source)
    body = ast.parse(source).body
    last = body.pop().value if isinstance(body[-1], ast.Expr) else ast.Constant(None, lineno=1, col_offset=0)
    exec(compile(ast.Module(body, []), name, "exec"), variables)
    return eval(compile(ast.Expression(last), name, "eval"), variables)


def display(value):
    """Makes all that a kernel would send to the browser. IPython's own formatters would hide an error."""
    hooks = ("__repr__", "_repr_html_", "_repr_mimebundle_")
    sent = [getattr(value, hook)() for hook in hooks if hasattr(value, hook)]
    json.dumps([sent, value.get_state() if isinstance(value, Widget) else None], allow_nan=False)


@cache
def run_all(path):
    variables, outputs = {"__name__": "__main__"}, {}
    with TemporaryDirectory() as folder, chdir(folder), warnings.catch_warnings(record=True) as warned:
        shutil.copytree(path.with_name("recordings"), "recordings")
        warnings.simplefilter("ignore", DeprecationWarning)
        warnings.simplefilter("ignore", ResourceWarning)
        for source in (cell.source for cell in cells_of(path) if cell.cell_type == "code"):
            with redirect_stdout(io.StringIO()) as printed:
                value = run_cell(source, variables)
                display(value)
            outputs[source] = Output(value, printed.getvalue())
    return Run(variables, outputs, [str(each.message) for each in warned])
