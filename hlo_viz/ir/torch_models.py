"""Tells PyTorch's models from ours, with no import of PyTorch. Both are called modules."""


def is_torch_model(subject: object) -> bool:
    return any(
        (base.__module__, base.__name__) == ("torch.nn.modules.module", "Module")
        for base in type(subject).__mro__
    )


def torch_advice(subject: object) -> str:
    """What to do with `subject` where a program is wanted. Empty unless it is one of PyTorch's models."""
    return "for a PyTorch model, use viz.from_torch(model, *tensors)" if is_torch_model(subject) else ""
