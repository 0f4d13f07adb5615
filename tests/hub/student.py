"""A student's browser on the hub. It does only what a student can, with the keyboard and the mouse.

What takes long is split into starting and waiting, so that a whole class can be at it at once.
"""

import ast
import json
import re
import secrets
import time

from playwright.sync_api import expect

from tests.hub.server import PATIENCE_SECONDS

expect.set_options(timeout=PATIENCE_SECONDS * 1000)

COURSE = "hlo_viz_course"


class Student:
    def __init__(self, browser, hub, account):
        self.hub, self.account = hub, account
        self.url = f"{hub.url}/user/{account.name}"
        context = browser.new_context(viewport={"width": 1366, "height": 768}, reduced_motion="reduce")
        self.page = context.new_page()
        self.page.set_default_timeout(PATIENCE_SECONDS * 1000)
        # The notebook in front, and its code cells.
        self.notebook = self.cells = None

    def fill_in_login(self, password=None):
        self.page.goto(f"{self.hub.url}/hub/login")
        self.page.get_by_label("Username").fill(self.account.name)
        self.page.get_by_label("Password").fill(password or self.account.password)

    def submit_login(self):
        self.page.get_by_role("button", name="Sign in").click(no_wait_after=True)

    def wait_for_notebook(self, name):
        """Waits until the notebook is in front, and its kernel is ready."""
        tab = self.page.locator(".lm-TabBar-tab.jp-mod-current", has_text=name)
        self.notebook = self.page.locator(f"#{tab.get_attribute('data-id')}")
        self.cells = self.notebook.locator(".jp-CodeCell")
        # For a moment the page calls a new kernel idle, though it would refuse to run a cell.
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not any(each["name"] == name and each["kernel"]["connections"] for each in self.sessions()):
            assert time.monotonic() < deadline, f"{name} got no kernel"
            self.page.wait_for_timeout(500)
        expect(self.page.locator("#jp-main-statusbar")).to_contain_text("| Idle")

    def sessions(self):
        """The notebooks that have a kernel, as the student's server lists them."""
        return self.request(f"{self.url}/api/sessions").json()

    def decline_news(self):
        self.page.locator(".jp-toast-button", has_text=re.compile("^No$")).click()

    def open_notebook(self, name):
        self.page.locator(".jp-DirListing-item", has_text=name).dblclick()

    def choose(self, menu, item):
        self.page.locator(".lm-MenuBar-item").get_by_text(menu, exact=True).click()
        self.page.locator(".lm-Menu-item").get_by_text(item, exact=True).click()

    def wait_for_all_cells(self):
        expect(self.cells.last.locator(".jp-InputPrompt")).to_have_text(re.compile(r"\[\d+\]"))
        self.notebook.locator(".hv").first.wait_for(state="attached")

    def start_cell(self, cell, code):
        """Replaces the code of a cell, and runs it."""
        cell.scroll_into_view_if_needed()
        editor = cell.locator(".cm-content")
        editor.fill(code)
        editor.press("Control+Enter")

    def evaluate(self, expression, after=""):
        """The value of an expression, which the notebook's first cell prints after running some code."""
        mark = secrets.token_hex(4)
        self.start_cell(self.cells.first, f"{after}\nprint('{mark} ' + repr({expression}))")
        output = self.cells.first.locator(".jp-OutputArea-output", has_text=mark)
        printed = output.text_content()
        assert printed.startswith(mark), printed
        return ast.literal_eval(printed.removeprefix(mark).strip())

    def request(self, url, method="GET"):
        """Asks as this student's JupyterLab does, with its token."""
        token = json.loads(self.page.locator("#jupyter-config-data").text_content())["token"]
        return self.page.request.fetch(
            url, method=method, headers={"Authorization": f"token {token}"}, timeout=PATIENCE_SECONDS * 1000
        )


def log_in_together(students):
    for student in students:
        student.fill_in_login()
    for student in students:
        student.submit_login()
    for student in students:
        student.wait_for_notebook("00_start.ipynb")
        student.decline_news()


def run_lesson_together(students, name):
    for student in students:
        student.open_notebook(name)
    for student in students:
        student.wait_for_notebook(name)
        student.choose("Run", "Run All Cells")
    for student in students:
        student.wait_for_all_cells()
