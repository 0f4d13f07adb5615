"""XLA's compiler for NVIDIA's GPUs, which needs only a card's figures, and neither a card nor a driver."""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any, NamedTuple

from jax.experimental import topologies
from jax.extend.mlir import ir
from jax.interpreters import mlir
from jaxlib import xla_client

from ..errors import HloVizError
from .compilation import Compilation
from .machine_code import Shardings, options_of, shardings_of
from .xla import compiling


class Card(NamedTuple):
    """The figures of a GPU that XLA compiles by.

    Sizes are in bytes. A core is what NVIDIA calls a streaming multiprocessor.
    """

    name: str
    capability: str
    cores: int
    fpus_per_core: int
    gigahertz: float
    shared_memory_per_core: int
    l2_cache: int
    memory: int
    bytes_per_second: int


# The SXM models with 80 GB.
CARDS = {
    "a100": Card("A100", "major: 8", 108, 64, 1.41, 164 << 10, 40 << 20, 85_000_000_000, 2_039_040_000_000),
    "h100": Card(
        "H100",
        "major: 9 feature_extension: ACCELERATED_FEATURES",
        *(132, 128, 1.98, 228 << 10, 50 << 20, 84_942_979_072, 3_352_320_000_000),
    ),
}
# To tune a kernel, XLA would time it on the card.
NO_AUTOTUNING = {"xla_gpu_autotune_level": 0}


def require_plugin(target: str) -> None:
    if not any(find_spec(f"jax_cuda{cuda}_plugin") for cuda in (12, 13)):
        installed = version("jax")
        raise HloVizError(
            f"compiling for the {CARDS[target].name} needs JAX's CUDA plugin, though no card. On Linux, "
            f'install the "xla-gpu" extra, or pip install "jax[cuda12-local]=={installed}" '
            "nvidia-cuda-nvcc-cu12 nvidia-cuda-runtime-cu12"
        )


@cache
def described_devices(target: str, count: int) -> list[Any]:
    """Devices that XLA can compile for, and run nothing on. Only a process with JAX_PLATFORMS=cpu may ask."""
    config = _target_config(CARDS[target])
    return list(
        topologies.get_topology_desc(target, "cuda", target_config=config, topology=f"1x1x{count}").devices
    )


def compile_for_card(target: str, compilation: Compilation, dumping: Mapping[str, Any]) -> Shardings:
    """Compiles for the `target`, for the sake of the dumps. It is a job for the worker process."""
    with compiling():
        devices = described_devices(target, compilation.devices)
        module = ir.Module.parse(compilation.code, mlir.make_ir_context())
        options = options_of(compilation, {**NO_AUTOTUNING, **dumping})
        return shardings_of(devices[0].client.compile(module, xla_client.DeviceList(tuple(devices)), options))


def _target_config(card: Card) -> str:
    """The card as a GpuTargetConfigProto. CUDA keeps a kilobyte of each block's shared memory."""
    return f"""
        gpu_device_info {{
          cuda_compute_capability {{ {card.capability} }}
          core_count: {card.cores} fpus_per_core: {card.fpus_per_core} clock_rate_ghz: {card.gigahertz}
          device_memory_size: {card.memory} memory_bandwidth: {card.bytes_per_second}
          l2_cache_size: {card.l2_cache} shared_memory_per_core: {card.shared_memory_per_core}
          shared_memory_per_block: {48 << 10}
          shared_memory_per_block_optin: {card.shared_memory_per_core - 1024}
          threads_per_warp: 32 threads_per_block_limit: 1024 threads_per_core_limit: 2048
          registers_per_block_limit: 65536 registers_per_core_limit: 65536
          block_dim_limit_x: {2**31 - 1} block_dim_limit_y: 65535 block_dim_limit_z: 65535
        }}
        platform_name: "CUDA" device_description_str: "NVIDIA {card.name} 80GB"
        runtime_version {{ major: 12 minor: 9 }} dnn_version_info {{ major: 9 minor: 10 }}
    """
