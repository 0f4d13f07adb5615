"""MLIR contexts, and the text that MLIR prints for the lifter."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

from jax.extend.mlir import ir
from jax.extend.mlir.dialects import stablehlo
from jax.interpreters import mlir

# A context never frees what it has seen, so a shared one is dropped after this many characters.
_SHARED_BUDGET = 4_000_000
_shared = threading.local()


def new_context() -> Any:
    """A context that nobody else has."""
    # Newer JAX hands out its own context again, per thread. Our settings must not land on that.
    with ThreadPoolExecutor(1) as fresh_thread:
        context = fresh_thread.submit(mlir.make_ir_context).result()
    context.allow_unregistered_dialects = True
    context.enable_multithreading(False)
    # jaxlib loads the dialect of quantized types only on the way out of a portable artifact.
    stablehlo.deserialize_portable_artifact(context, _empty_artifact())
    return context


def bare_context() -> Any:
    """A context with no dialects, which takes generic text as it stands, whichever version wrote it."""
    context = ir.Context()
    context.allow_unregistered_dialects = True
    context.enable_multithreading(False)
    return context


@cache
def _empty_artifact() -> bytes:
    return stablehlo.serialize_portable_artifact_str("module {}", stablehlo.get_current_version())


def context_for(text: str) -> Any:
    """A context to parse `text` in. Small jobs share one, as making it takes longer than they do."""
    # A context that meets a resource's name for the second time renames it.
    if len(text) > _SHARED_BUDGET or "dense_resource" in text:
        return new_context()
    if getattr(_shared, "left", -1) < len(text):
        _shared.context, _shared.left = new_context(), _SHARED_BUDGET
    _shared.left -= len(text)
    return _shared.context


def generic_text(parsed: Any) -> str:
    """A live module in generic form, with aliases expanded, locations inline and resources last."""
    options = {"print_generic_op_form": True, "assume_verified": True}
    text: str = parsed.operation.get_asm(enable_debug_info=True, use_local_scope=True, **options)
    if "dense_resource<" in text:
        # Local scope leaves the resources out.
        _, opener, resources = parsed.operation.get_asm(**options).partition("\n{-#\n")
        text += opener + resources
    return text
