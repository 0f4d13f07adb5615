"""MLIR contexts, and the text that MLIR prints for the lifter."""

from typing import Any

from jax.interpreters import mlir


def new_context() -> Any:
    """A context per job, because a context never frees the constants that it has seen."""
    context = mlir.make_ir_context()
    context.allow_unregistered_dialects = True
    return context


def generic_text(parsed: Any) -> str:
    """A live module in generic form, with aliases expanded, locations inline and resources last."""
    options = {"print_generic_op_form": True, "assume_verified": True}
    text: str = parsed.operation.get_asm(enable_debug_info=True, use_local_scope=True, **options)
    if "dense_resource<" in text:
        # Local scope leaves the resources out.
        _, opener, resources = parsed.operation.get_asm(**options).partition("\n{-#\n")
        text += opener + resources
    return text
