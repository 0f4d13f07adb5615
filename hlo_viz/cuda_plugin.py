"""Keeps JAX quiet about its CUDA plugin on a machine with no card, where it is there only to compile."""

import logging
from pathlib import Path

_DRIVERS = Path("/dev/nvidiactl"), Path("/dev/dxg")


def _is_news(record: logging.LogRecord) -> bool:
    is_about_plugin = bool(record.exc_info) and "jax_plugins.xla_cuda" in record.getMessage()
    return not is_about_plugin or any(driver.exists() for driver in _DRIVERS)


def quieten() -> None:
    """Hides the traceback that JAX logs as it starts, if its plugin finds no card to run on."""
    logging.getLogger("jax._src.xla_bridge").addFilter(_is_news)
