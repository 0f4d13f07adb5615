from playwright.sync_api import expect

import hlo_viz as viz
from tests.support.chains import einsum_chain


@viz.pattern("stablehlo.einsum", title="A title that is long enough to wrap onto several lines of the list")
def first_operand(op, b):
    return op.operands[0]


def test_the_current_row_is_in_sight_however_tall_the_rows_are(exported):
    stepper = exported(viz.trace(einsum_chain(16), first_operand))
    for key, step in (("End", 15), ("ArrowLeft", 14), ("Home", 0), ("End", 15)):
        stepper.press(key)
        stepper.settle(step=step)
        expect(stepper(f'.hv-steps [data-step="{step}"][aria-current]')).to_be_in_viewport(ratio=0.95)
