import pytest

import hlo_viz as viz
from hlo_viz.mlir.listing import listing


@pytest.mark.parametrize("name", viz.examples())
def test_an_op_has_a_line_that_names_its_results_as_the_pictures_do(name):
    trace = viz.trace(viz.example(name))
    for module in (trace.module, *(step.after for step in trace)):
        lines = listing(module)
        assert not any(" loc(" in line.text or "%__" in line.text for line in lines)
        reducers = {
            inner.id
            for op in module.walk()
            if op.short_name == "reduce"
            for b in op.blocks
            for inner in b.ops
        }
        for op in module.walk():
            # MLIR prints a simple reducer as "applies add", with no line of its own.
            if op.results and op.id not in reducers:
                first = next(line.text for line in lines if line.op_id == op.id)
                assert first.strip().startswith(str(op.results[0]).partition("#")[0])


def test_strings_that_look_like_tags_are_left_alone():
    module = viz.parse('func.func @main() { "x.y"() {a = "%__2 %v1"} : () -> ()\n return }')
    assert any('"%__2 %v1"' in line.text for line in listing(module))
