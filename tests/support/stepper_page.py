"""A stepper in a browser, as a test sees it."""

from playwright.sync_api import expect

expect.set_options(timeout=60_000)

SCRUB = """(root, time) => {
    const scrubber = root.querySelector(".hv-scrubber");
    const beats = +scrubber.dataset.beats;
    scrubber.value = 1000 * (!beats ? time : time <= 1 ? time / 4 : 1 / 4 + 3 / 4 * (time - 1) / beats);
    scrubber.dispatchEvent(new Event("input"));
}"""
# Playwright's own waiting polls, and would notice up to half a second late.
SETTLED = """(root, selector) => new Promise((resolve, reject) => {
    const confirm = () => {
        if (!root.querySelector(selector)) return;
        observer.disconnect();
        clearTimeout(limit);
        resolve();
    };
    // In the next frame the stepper may find that its room has changed, and load again.
    const look = () => root.querySelector(selector) && requestAnimationFrame(() => setTimeout(confirm));
    const observer = new MutationObserver(look);
    const limit = setTimeout(() => reject(new Error(`a minute has passed with no ${selector}`)), 60_000);
    observer.observe(root, {subtree: true, childList: true, attributeFilter: ["aria-busy", "data-progress"]});
    look();
})"""
WORDS = """root => [...root.querySelectorAll("text, tspan")].flatMap(node => {
    const text = [...node.childNodes].filter(child => child.nodeType === 3).map(child => child.data).join("");
    if (!text.trim() || node.matches(".port") || !node.checkVisibility({opacityProperty: true})) return [];
    const [box, frame] = [node, node.ownerSVGElement].map(each => each.getBoundingClientRect());
    if (!box.width) return [];
    const isInSight = box.left >= frame.left - 1 && box.right <= frame.right + 1
        && box.top >= frame.top - 3 && box.bottom <= frame.bottom + 3;
    const {a, b} = node.getScreenCTM();
    const pixels = parseFloat(getComputedStyle(node).fontSize) * Math.hypot(a, b);
    return [{text, pixels, isInSight, isOfGraph: Boolean(node.closest(".hv-canvas"))}];
})"""


class StepperPage:
    def __init__(self, page, index=0):
        self.page, self.root = page, page.locator(".hv").nth(index)
        self.root.wait_for()
        # A locator would search the whole of JupyterLab again for each call.
        self._element = self.root.element_handle()
        self.settle()

    def __call__(self, selector, **filters):
        return self.root.locator(selector, **filters)

    def button(self, name):
        return self.root.get_by_role("button", name=name)

    def settle(self, **state):
        """Waits until nothing is loading, and the stepper's data attributes are these."""
        attributes = "".join(f'[data-{name}="{value}"]' for name, value in state.items())
        self._element.evaluate(SETTLED, f':is(.hv-stepper, .hv-explorer)[aria-busy="false"]{attributes}')

    def wait_until_shared(self):
        """Waits until the kernel has been told what is shown, which the stepper does after 150 ms."""
        self.settle()
        self.page.evaluate("new Promise(later => setTimeout(later, 200))")
        self.settle()

    def words(self):
        """Each piece of SVG text that is drawn, with its size on the screen in pixels."""
        return self._element.evaluate(WORDS)

    def press(self, *keys):
        self._element.evaluate("root => root.focus()")
        for key in keys:
            self.page.keyboard.press(key)

    def scrub(self, progress):
        """Scrubs to a time: the morph goes from 0 to 1, and each beat of a picture adds 1."""
        self._element.evaluate(SCRUB, progress)
        self.settle(progress=f"{progress:g}")
