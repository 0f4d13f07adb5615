"""History against the naive model: a whole new tree for each edit."""

import random
from dataclasses import replace
from itertools import count

import pytest

from hlo_viz.ir import I1, Block, History, Module, Op, Region, Value


class Editor:
    """Makes random programs and edits. It heeds ids, which History needs, but not dominance."""

    def __init__(self, seed):
        self.rng, self.ids, self.values = random.Random(seed), count(), []

    def value(self):
        id = next(self.ids)
        return Value(id, I1, f"v{id}")

    def block(self, visible, depth, moved=()):
        arguments = tuple(self.value() for _ in range(self.rng.randrange(3)))
        visible, ops = [*visible, *arguments], list(moved)
        for _ in range(self.rng.randrange(1, 5)):
            ops.append(self.op(visible, depth))
            visible += ops[-1].results
        self.values += arguments
        return Block(next(self.ids), arguments, tuple(ops))

    def op(self, visible, depth):
        rng = self.rng
        operands = tuple(rng.choices(visible, k=rng.randrange(3))) if visible else ()
        regions = tuple(
            Region(tuple(self.block(visible, depth - 1) for _ in range(rng.choice([1, 1, 2]))))
            for _ in range(rng.choice([0, 0, 1, 2]) if depth > 0 else 0)
        )
        results = tuple(self.value() for _ in range(rng.randrange(3)))
        self.values += results
        return Op(next(self.ids), "a.b", operands, results, regions=regions)

    def replacement(self, root, visible):
        ops = [self.op(visible, 1) for _ in range(self.rng.randrange(3))]
        at = self.rng.randint(0, len(ops))
        match self.rng.choice(["drop", "keep", "inline", "adopt", "wrap"]):
            case "keep":
                ops.insert(at, root)
                ops.append(self.op(root.results, 0))
            case "inline":
                ops[at:at] = [op for block in root.blocks for op in block.ops]
            case "adopt":
                ops.insert(at, replace(self.op(visible, 0), regions=root.regions[::-1]))
            case "wrap":
                ops.insert(at, Op(next(self.ids), "a.wrap", regions=(Region((self.block([], 0, [root]),)),)))
        choices = [*visible, *(value for op in ops for value in op.results)]
        return ops, {old: self.rng.choice(choices) for old in root.results if choices}


def edited(op, root, ops, values):
    if op.id == root.id:
        return ops

    def block(old):
        return replace(old, ops=tuple(new for each in old.ops for new in edited(each, root, ops, values)))

    regions = tuple(Region(tuple(map(block, region.blocks))) for region in op.regions)
    return [replace(op, operands=tuple(values.get(v, v) for v in op.operands), regions=regions)]


def outline(op):
    blocks = [[(b.id, b.arguments, [outline(o) for o in b.ops]) for b in r.blocks] for r in op.regions]
    return op.id, op.operands, op.results, blocks


def assert_agrees(graph, tree, every_value, id_count):
    assert outline(graph.module().op) == outline(tree)
    ops = list(tree.walk())
    assert [id for id in range(id_count) if id in graph] == sorted(op.id for op in ops)
    assert sorted(ops, key=lambda op: graph.position(op.id)) == ops
    definers, homes, users = {}, {}, {}
    for op in ops:
        assert outline(graph.op(op.id)) == outline(op)
        for value in op.operands:
            users.setdefault(value, set()).add(op.id)
        for block in op.blocks:
            assert graph.block_owner(block.id).id == op.id
            assert [child.id for child in graph.children(block.id)] == [child.id for child in block.ops]
            homes |= dict.fromkeys(block.arguments, block.id)
            for child in block.ops:
                assert graph.parent(child.id).id == op.id
                homes |= dict.fromkeys(child.results, block.id)
                definers |= dict.fromkeys(child.results, child.id)
    for value in every_value:
        assert getattr(graph.definer(value), "id", None) == definers.get(value)
        assert graph.block_of(value) == homes.get(value)
        assert {user.id for user in graph.users(value)} == users.get(value, set())
        assert graph.is_used(value) == (value in users)


@pytest.mark.parametrize("seed", range(25))
def test_every_past_state_agrees_with_the_naive_model(seed):
    editor = Editor(seed)
    trees = [Op(next(editor.ids), "builtin.module", regions=(Region((editor.block([], 2),)),))]
    history = History(Module(trees[0], next(editor.ids)))
    graphs = [history.now]
    while len(trees) < 20 and (candidates := list(trees[-1].walk())[1:]):
        root = history.now.op(editor.rng.choice(candidates).id)
        ops, values = editor.replacement(root, editor.values[:6])
        history.replace(root, ops, values, next(editor.ids))
        trees += edited(trees[-1], root, ops, values)
        graphs.append(history.now)
    for time in editor.rng.sample(range(len(trees)), len(trees)):
        assert_agrees(graphs[time], trees[time], editor.values, history.next_id)


def test_what_an_edit_did_not_touch_is_shared():
    editor = Editor(0)
    left, right = (Op(next(editor.ids), "a.f", regions=(Region((editor.block([], 0),)),)) for _ in "lr")
    root = Op(next(editor.ids), "builtin.module", regions=(Region((Block(900, (), (left, right)),)),))
    history = History(Module(root, 901))
    history.replace(left.regions[0].block.ops[0], [], {}, 901)
    after = history.now.module().op.regions[0].block.ops
    assert after[0] is not left and after[1] is right
