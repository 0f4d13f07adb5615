"""`viz.from_torch`, judged by PyTorch. `make test-torch` runs it."""

import inspect

import numpy as np
import pytest
import torch
from torch import nn

import hlo_viz as viz
from hlo_viz.mlir.printing import verify


class Mlp(nn.Module):
    def __init__(self):
        super().__init__()
        self.hidden, self.out = nn.Linear(5, 7), nn.Linear(7, 3)

    def forward(self, features):
        inner = torch.tanh(self.hidden(features))
        return self.out(inner)


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.heads = nn.LayerNorm(8), nn.MultiheadAttention(8, 2, batch_first=True)
        self.feed = nn.Sequential(nn.Linear(8, 16), nn.GELU(), nn.Linear(16, 8))

    def forward(self, x, mask):
        y = self.norm(x)
        x = x + self.heads(y, y, y, attn_mask=mask, need_weights=False)[0]
        return x + self.feed(x)


class Tokens(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = nn.Embedding(9, 4)
        self.register_buffer("offsets", torch.arange(4.0), persistent=False)

    def forward(self, ids, scale):
        rows = self.table(ids) * scale + self.offsets
        return {"rows": rows.log_softmax(-1), "best": rows.argmax(-1)}


def convolutional():
    norm = nn.BatchNorm2d(4)
    norm.running_mean.normal_(), norm.running_var.uniform_(1, 2)
    layers = nn.Conv2d(2, 4, 3, padding=1), norm, nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(4, 4, 2, groups=2)
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(4, 3))


def causal(query, key):
    return nn.functional.scaled_dot_product_attention(query, key, key, is_causal=True)


MODELS = {
    "mlp": (lambda: Mlp().eval(), lambda: [torch.randn(4, 5)]),
    "convolutional": (lambda: convolutional().eval(), lambda: [torch.randn(2, 2, 8, 8)]),
    "attention": (
        lambda: Attention().eval(),
        lambda: [torch.randn(2, 5, 8), torch.ones(5, 5).triu(1).bool()],
    ),
    "tokens": (Tokens, lambda: [torch.randint(9, (2, 3)), 0.5]),
    "function": (lambda: causal, lambda: [torch.randn(1, 2, 4, 8), torch.randn(1, 2, 4, 8)]),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_run_agrees_with_pytorch(name, tmp_path):
    torch.manual_seed(0)
    make_model, make_inputs = MODELS[name]
    model, traced_with, other = make_model(), make_inputs(), make_inputs()
    module = viz.from_torch(model, *traced_with)
    arrays = [each.numpy() for each in other if torch.is_tensor(each)]
    for inputs, given in (traced_with, module.arguments), (other, arrays):
        wanted = torch.utils._pytree.tree_leaves(model(*inputs))
        for ours, theirs in zip(viz.run(module, *given), wanted, strict=True):
            np.testing.assert_allclose(ours, theirs.detach().numpy(), rtol=1e-4, atol=1e-5)
    assert verify(module) == [None] and viz.cost(module).flops
    assert viz.export(module, tmp_path / "model.svg")[0].stat().st_size


def test_ops_have_the_users_lines_and_values_their_names():
    module = viz.from_torch(Mlp(), torch.randn(4, 5))
    first = inspect.getsourcelines(Mlp.forward)[1]
    products = [op.source for op in module.walk() if op.short_name == "dot_general"]
    assert [(at.file, at.line, at.function, at.scope) for at in products] == [
        (__file__, first + 1, "forward", "Mlp/hidden/mm"),
        (__file__, first + 2, "forward", "Mlp/out/mm"),
    ]
    assert module.python_lines[__file__, first + 2] == "return self.out(inner)"
    assert module.functions["main"].regions[0].block.arguments[0].name == "features"
    assert {"hidden.weight", "out.bias"} <= {value.name for op in module.walk() for value in op.results}


def test_a_model_of_pytorchs_own_layers_is_placed_at_the_call():
    module = viz.from_torch(nn.Sequential(nn.Linear(4, 8)), torch.ones(2, 4))
    source = next(op.source for op in module.walk() if op.short_name == "dot_general")
    assert (source.file, source.scope, module.python_lines) == (__file__, "Sequential/0/mm", {})


def test_a_function_has_its_lines_too():
    module = viz.from_torch(causal, torch.randn(1, 2, 4, 8), torch.randn(1, 2, 4, 8))
    source = next(op.source for op in module.walk() if op.short_name == "dot_general")
    assert (source.file, source.line) == (__file__, inspect.getsourcelines(causal)[1] + 1)


def test_the_weights_survive_passes_and_printing():
    module = viz.from_torch(Mlp(), torch.randn(4, 5))
    trace = viz.trace(module, viz.passes.mlir("canonicalize,cse"))
    assert len(trace) and all(verdict.status == "same" for verdict in viz.check(trace).verdicts)
    (wanted,) = viz.run(module, *module.arguments)
    np.testing.assert_allclose(viz.run(viz.parse(str(trace.result)), *module.arguments)[0], wanted, rtol=1e-5)


def test_one_tensor_given_twice_is_two_arguments():
    x = torch.ones(2)
    assert viz.run(viz.from_torch(lambda a, b: a - b, x, x), [5, 6], [1, 1])[0].tolist() == [4, 5]


def test_named_tensors_are_arguments_in_the_order_given():
    module = viz.from_torch(
        lambda a, b, c: a - b * c, torch.tensor([9.0]), c=torch.ones(3), b=torch.tensor([2.0])
    )
    assert [value.name for value in module.functions["main"].regions[0].block.arguments] == ["a", "c", "b"]
    assert viz.run(module, *module.arguments)[0].tolist() == [7, 7, 7]


def test_arguments_are_copies_in_their_own_type():
    x = torch.tensor([[1.0, 2], [3, 4]], dtype=torch.bfloat16, requires_grad=True).T
    module = viz.from_torch(lambda x: x + x, x)
    x.data.zero_()
    (doubled,) = viz.run(module, *module.arguments)
    assert doubled.dtype.name == "bfloat16" and doubled.tolist() == [[2, 6], [4, 8]]


@pytest.mark.parametrize(
    ("model", "given", "said"),
    [
        (nn.BatchNorm1d(5), torch.ones(4, 5), r"call \.eval\(\)"),
        (Mlp(), torch.ones(4, 6), "PyTorch can't export Mlp"),
        (Mlp(), np.ones((4, 5)), "torch.as_tensor"),
        (nn.Upsample(scale_factor=2), torch.ones(1, 1, 2, 2), "upsample_nearest2d: it has no way to do aten"),
        (nn.Linear(8000, 8000, device="meta"), torch.ones(8000), "256 MB of weights, past the limit"),
        (
            lambda x: x if x.sum() > 0 else -x,
            torch.ones(3),
            r"at test_from_torch.py:\d+.*depends on a tensor",
        ),
        (Mlp, torch.ones(4, 5), "not the class Mlp"),
        (lambda x: torch.linalg.eigvalsh(x), torch.eye(3), "torch-mlir can't turn .*eigh"),
    ],
)
def test_what_cannot_be_converted_says_why(model, given, said, capfd):
    with pytest.raises(viz.HloVizError, match=said):
        viz.from_torch(model, given)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("read", [viz.parse, viz.load])
def test_a_model_given_to_another_reader_is_sent_here(read):
    with pytest.raises(viz.HloVizError, match=r"viz\.from_torch"):
        read(Mlp())


def test_a_saved_model_is_named(tmp_path):
    torch.save(Mlp().state_dict(), tmp_path / "model.pt")
    with pytest.raises(viz.HloVizError, match="PyTorch saved"):
        viz.load(tmp_path / "model.pt")
