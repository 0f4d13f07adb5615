import pytest

from hlo_viz.ir.syntax import end_of_group


@pytest.mark.parametrize(
    "group",
    [
        "<{value = dense<[-1, 2]> : tensor<2xi32>}>",
        "{a = 1, b = {c = 2}}",
        '{name = "}>"}',
        "<{type = (i1) -> tensor<2xi1>}>",
        "{map = #m<a -> b>, next = 1}",
        "{set = affine_set<(d0) : (d0 >= 0)>}",
        "<{a = 1}, more>",
        "<{a = tensor<complex<f32>>}>",
        "{}",
    ],
)
def test_a_group_ends_at_its_own_bracket(group):
    assert end_of_group(f"op {group}> : {{}}>", 3) == 3 + len(group)
