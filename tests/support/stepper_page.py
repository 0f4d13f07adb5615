"""A stepper in a browser, as a test sees it."""

from playwright.sync_api import expect

expect.set_options(timeout=60_000)


class StepperPage:
    def __init__(self, page, index=0):
        self.page, self.root = page, page.locator(".hv").nth(index)
        self.settle()

    def __call__(self, selector, **filters):
        return self.root.locator(selector, **filters)

    def button(self, name):
        return self.root.get_by_role("button", name=name)

    def settle(self, **state):
        """Waits until nothing is loading, and the stepper's data attributes are these."""
        attributes = "".join(f'[data-{name}="{value}"]' for name, value in state.items())
        self(f'.hv-stepper[aria-busy="false"]{attributes}').wait_for()

    def press(self, *keys):
        self.root.focus()
        for key in keys:
            self.page.keyboard.press(key)

    def scrub(self, progress):
        self(".hv-transport input").fill(str(round(progress * 1000)))
        self.settle(progress=f"{progress:g}")
