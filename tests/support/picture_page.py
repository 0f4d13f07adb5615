"""A step's picture in a browser, as a test sees it."""

from tests.support.stepper_page import StepperPage


class PicturePage(StepperPage):
    def play_to(self, position):
        """Puts the run at this many comparisons or iterations."""
        self(".hv-playhead > input").fill(f"{position:g}")
        self.wait_for_run(position)

    def wait_for_run(self, position):
        self(f'.hv-picture[data-position="{position:g}"]').wait_for()

    def box(self, selector):
        """Where it stands in the picture, in pixels, with its centre as `cx` and `cy`."""
        return self(selector).evaluate(
            """element => {
                const {x, y, width, height} = element.getBoundingClientRect();
                const origin = element.closest(".hv-picture").getBoundingClientRect();
                const [left, top] = [x - origin.x, y - origin.y];
                return {left, top, width, height, right: left + width, bottom: top + height,
                        cx: left + width / 2, cy: top + height / 2};
            }"""
        )

    def type(self, control, text):
        self(f"[data-control={control}] input").fill(text)

    def fits(self):
        """Whether all of the picture is in sight."""
        return self(".hv-easel").evaluate(
            "easel => easel.scrollHeight <= easel.clientHeight && easel.scrollWidth <= easel.clientWidth"
        )
