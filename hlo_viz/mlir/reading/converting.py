"""jaxlib's readers of bytecode, portable artifacts and XLA's HLO.

They run in the worker, because damaged input can crash them.
"""

import io
import re
from collections.abc import Callable
from importlib import import_module
from typing import Any

from jax import export
from jax.extend.mlir import hlo_to_stablehlo, ir
from jax.extend.mlir.dialects import stablehlo

from ...errors import HloVizError
from ..context import context_for, generic_text, new_context
from ..worker import WorkerLost, run_isolated
from .diagnostics import first_message

_BYTECODE_MAGIC = b"ML\xefR"
_VHLO_FUNCTION = re.compile(r'\n  "vhlo\.func_v')
_ARTIFACT_VERSION = re.compile(rb"StableHLO_v(\d+\.\d+\.\d+)")


def holds_bytecode(data: bytes) -> bool:
    """Whether the data is bytecode: bare, or wrapped as `jax.export.Exported.serialize()` does."""
    return _BYTECODE_MAGIC in data


def from_bytecode(data: bytes, filename: str) -> str:
    if not data.startswith(_BYTECODE_MAGIC):
        try:
            data = run_isolated(_unwrap_export, data)
        except HloVizError as error:
            raise HloVizError(
                f"{filename} holds bytecode, but JAX can't read it as a serialized jax.export: {error}\n"
                "Save the export's .mlir_module_serialized instead."
            ) from None
    try:
        return _convert(_bytecode_to_text, data)
    except HloVizError as error:
        version = _ARTIFACT_VERSION.search(data, 0, 100)
        kind = f"a StableHLO {version[1].decode()} artifact" if version else "MLIR bytecode"
        raise HloVizError(
            f"{filename} is {kind} that jaxlib can't read: {error}\n"
            "It is damaged, cut short, or from another MLIR version or dialect. Copy it again in binary "
            "mode, upgrade jaxlib, or have the tool that wrote it print text with --mlir-print-op-generic."
        ) from None


def without_vhlo(generic: str, filename: str) -> str:
    """The program in StableHLO if it is in VHLO, the versioned form inside a portable artifact."""
    if not _VHLO_FUNCTION.search(generic):
        return generic
    try:
        return _convert(_vhlo_to_text, generic)
    except HloVizError as error:
        raise HloVizError(f"{filename} is VHLO that jaxlib can't turn into StableHLO: {error}") from None


def hlo_as_printed(hlo: str | bytes) -> str:
    """HLO text or a serialized HloModuleProto, as XLA prints it."""
    return _convert(_print_hlo, hlo)


def hlo_to_generic(text: str) -> str:
    return _convert(_hlo_to_text, text)


def _convert(job: Callable[[Any], str], content: str | bytes) -> str:
    try:
        return run_isolated(job, content)
    except WorkerLost as lost:
        raise WorkerLost(f"the reader {lost}") from None


# What follows runs in the worker.


def _unwrap_export(data: bytes) -> bytes:
    return export.deserialize(bytearray(data)).mlir_module_serialized


def _bytecode_to_text(data: bytes) -> str:
    return _bytecode_in(new_context(), data)


def _vhlo_to_text(generic: str) -> str:
    bytecode = io.BytesIO()
    ir.Module.parse(generic, new_context()).operation.write_bytecode(bytecode)
    return _bytecode_to_text(bytecode.getvalue())


def _bytecode_in(context: Any, data: bytes) -> str:
    with context:
        try:
            parsed = ir.Module.parse(data)
        except ir.MLIRError as error:
            raise HloVizError(first_message(error)) from None
        if any(op.operation.name.startswith("vhlo.") for op in parsed.body.operations):
            parsed = stablehlo.deserialize_portable_artifact(context, data)
        return generic_text(parsed)


def _private_hlo() -> Any:
    return import_module("jaxlib._hlo")  # JAX has no public reader of HLO text.


def _print_hlo(hlo: str | bytes) -> str:
    xla = _private_hlo()
    read = (
        xla.hlo_module_from_text if isinstance(hlo, str) else xla.HloModule.from_serialized_hlo_module_proto
    )
    options = xla.HloPrintOptions()
    options.print_large_constants = True
    return str(read(hlo).to_string(options))


def _hlo_to_text(text: str) -> str:
    proto = _private_hlo().hlo_module_from_text(text).as_serialized_hlo_module_proto()
    return _bytecode_in(context_for(text), hlo_to_stablehlo(proto))
