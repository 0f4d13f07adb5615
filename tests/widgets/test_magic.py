import pytest
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import hlo_viz as viz

PROGRAM = str(viz.example("unroll"))


@pytest.fixture
def shell(tmp_path):
    """A shell that is not IPython's global one, which would change how other tests display things."""
    config = Config(HistoryManager={"enabled": False})
    shell = InteractiveShell(config=config, ipython_dir=str(tmp_path))
    shell.run_line_magic("load_ext", "hlo_viz")
    yield shell
    shell.restore_sys_module_state()


def test_shows_the_module_and_binds_it(shell):
    shown = shell.run_cell_magic("mlir", "program  # a comment", PROGRAM)
    assert shown is shell.user_ns["program"]
    assert str(shown) == PROGRAM


def test_a_pass_option_shows_the_trace_and_the_name_keeps_the_input(shell):
    shell.user_ns["rows"] = 4
    shown = shell.run_cell_magic("mlir", "program -p unroll --tile {rows}x2", PROGRAM)
    assert shown.module is shell.user_ns["program"]
    assert str(shown.result) == str(viz.trace(shown.module, viz.passes.unroll_vectors((4, 2))).result)


def test_trace_applies_the_default_passes_and_can_be_bound(shell):
    steps = len(viz.trace(viz.example("unroll")))
    assert len(shell.run_cell_magic("mlir", "--trace", PROGRAM)) == steps
    assert shell.run_cell_magic("mlir", "program --trace lowering --quiet", PROGRAM) is None
    assert len(shell.user_ns["lowering"]) == steps


def test_an_error_counts_lines_as_the_editor_does_and_keeps_the_old_module(shell):
    shell.user_ns["program"] = "old"
    with pytest.raises(UsageError, match="<cell>:3:3:"):
        shell.run_cell_magic("mlir", "program", "func.func @main() {\n  retrun\n}")
    assert shell.user_ns["program"] == "old"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("2x", "'2x' can't be the name"),
        ("--trace for", "'for' can't be the name"),
        ("-p nope", "no pass 'nope'"),
        ("--frobnicate", r"--frobnicate\. %%mlir\? lists the options"),
        ("--mlir 'cse", "No closing quotation"),
        ("-p map --tile 2", "--tile would do nothing"),
    ],
)
def test_a_wrong_line_is_a_usage_error(shell, line, message):
    with pytest.raises(UsageError, match=message):
        shell.run_cell_magic("mlir", line, PROGRAM)


def test_the_help_lists_the_options(shell):
    assert "--passes" in shell.find_cell_magic("mlir").__doc__


@pytest.mark.parametrize("above", ["\n\n", "# mine\n\n", "  \n// mine\n"])
def test_lines_above_the_magic_are_counted(shell, above):
    assert shell.run_cell(f"{above}%%mlir program -q\n{PROGRAM}").success and "program" in shell.user_ns
    failed = shell.run_cell(f"{above}%%mlir\nfunc.func @main() {{\n  retrun\n}}")
    assert "<cell>:5:3:" in str(failed.error_in_exec)


def test_code_above_the_magic_is_told_to_move_but_a_string_may_hold_it(shell):
    assert "must come first" in str(shell.run_cell(f"x = 1\n%%mlir\n{PROGRAM}").error_before_exec)
    assert shell.run_cell('text = """\n%%mlir\n"""').success


def test_a_message_names_the_magics_flag(shell):
    with pytest.raises(UsageError, match="Choose one with --chunk:"):
        shell.run_cell_magic("mlir", "", f"{PROGRAM}\n// -----\n{PROGRAM}")
