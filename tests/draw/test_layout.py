import random
from itertools import combinations, pairwise

import pytest

from hlo_viz.draw.graph import graphviz_layout as layout
from hlo_viz.draw.graph.graphviz_layout import lay_out
from hlo_viz.draw.graph.tree_layout import is_tree

SEEDS = range(40)


def random_tree(seed):
    chance = random.Random(seed)
    widths = tuple(chance.choice([42, 90, 160, 400]) for _ in range(chance.randint(1, 16)))
    return widths, tuple((box, chance.randrange(box)) for box in range(1, len(widths)))


def random_graph(seed):
    """A tree with some links cut, some turned round and some added, and no cycle."""
    chance = random.Random(seed)
    widths, links = random_tree(seed)
    links = [link for link in links if chance.random() < 0.9]
    links += [(box, chance.randrange(box)) for box in range(1, len(widths)) if chance.random() < 0.1]
    ends = {box for box in range(1, len(widths)) if chance.random() < 0.2} - {target for _, target in links}
    return widths, tuple(dict.fromkeys(link[::-1] if link[0] in ends and link[1] else link for link in links))


@pytest.fixture
def by_graphviz(monkeypatch):
    def place(*arguments):
        monkeypatch.setattr(layout, "is_tree", lambda count, links: False)
        return lay_out.__wrapped__(*arguments)

    return place


@pytest.mark.parametrize("seed", SEEDS)
def test_a_tree_has_graphvizs_ranks_its_inputs_in_order_and_no_overlap(seed, by_graphviz):
    widths, links = random_tree(seed)
    assert is_tree(len(widths), links)
    placed = lay_out(widths, links, (), 0)
    for a, b in combinations(range(len(widths)), 2):
        if placed.rank[a] == placed.rank[b]:
            assert abs(placed.x[a] - placed.x[b]) >= (widths[a] + widths[b]) / 2 + 14
    for box in {target for _, target in links}:
        inputs = [placed.x[source] for source, target in links if target == box]
        assert all(left < right for left, right in pairwise(inputs))
        assert inputs[0] <= placed.x[box] <= inputs[-1]
    assert placed.rank == by_graphviz(widths, links, (), 0).rank


def test_a_short_branch_is_tucked_under_a_wide_box_of_its_neighbour():
    placed = lay_out((50, 100, 400, 100), ((1, 0), (3, 0), (2, 1)), (), 0)
    assert placed.x == (0, -57, -57, 57)


@pytest.mark.parametrize(
    "links", [((1, 0),), ((1, 0), (1, 2)), ((1, 2), (2, 1)), ((1, 0), (2, 0), (2, 1)), ((2, 0), (2, 1))]
)
def test_a_loose_box_a_shared_one_or_a_cycle_is_no_tree(links):
    assert not is_tree(3, links)


@pytest.mark.parametrize("last", [0, None])
@pytest.mark.parametrize("seed", SEEDS)
def test_routes_are_left_out_only_where_they_change_nothing(seed, last, by_graphviz, monkeypatch):
    widths, links = random_graph(seed)
    placed = by_graphviz(widths, links, (), last)
    monkeypatch.setattr(layout, "_must_skip_ranks", lambda links: True)
    routed = by_graphviz(widths, links, (), last)
    assert (placed.rank, placed.passes) == (routed.rank, routed.passes)
    assert placed.x == pytest.approx(routed.x, abs=0.1)
