import hlo_viz as viz


def test_a_cell_shows_its_rewrites_and_a_wrong_one_its_line(notebook):
    opened = notebook(
        [
            "%load_ext hlo_viz",
            f"%%mlir program -p control-flow\n{viz.example('case')}",
            "%%mlir\nfunc.func @main() {\n  retrun\n}",
        ]
    )
    outputs = opened.page.locator(".jp-Cell-outputArea")
    outputs.nth(1).get_by_text("Step 1 of 3").first.wait_for()
    assert opened.evaluate("str(program)") == str(viz.example("case"))
    (error,) = opened.errors
    assert error.startswith("UsageError: <cell>:3:3:")
    assert "Traceback" not in outputs.nth(2).inner_text()
