import pytest


def test_reports_what_goes_wrong_in_a_cell_or_on_the_page(notebook):
    opened = notebook(["pair = (1, 2)", "1 / 0"])
    assert opened.evaluate("pair") == (1, 2)
    assert opened.errors == ["ZeroDivisionError: division by zero"]
    with pytest.raises(RuntimeError, match="NameError"):
        opened.evaluate("undefined_name")
    with opened.page.expect_event("pageerror"):
        opened.page.evaluate("setTimeout(() => { throw new Error('thrown on the page') })")
    assert "thrown on the page" in opened.errors[0]
