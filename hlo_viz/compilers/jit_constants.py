"""The large constants of a compilation's dumps, each kept once however many dumps hold it.

XLA takes seconds to print a megabyte of numbers, so its text dumps leave them out. They come from a binary
dump beside each text, which is deleted as soon as it is read, while XLA still compiles.
"""

import hashlib
import mmap
import re
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from ..ir import Attribute, Module, Type
from ..mlir import proto_constants
from ..mlir.hlo.reader import HloReader, elided
from ..mlir.large_constants import constant_attribute

PROTO = ".hlo.pb"
LEFT_OUT = " constant({...})"
# XLA prints a constant of more elements as `{...}`.
MOST_PRINTED = 10
_CONSTANT = re.compile(r"^(\s*(?:ROOT )?%?([\w.-]+) = [^\n\"]* constant\(\{\.\.\.\})", re.M)
_SECONDS_BETWEEN_LOOKS = 0.005


class ConstantsReader(HloReader):
    """Reads the text dumps of a folder that it has watched, with their constants put back."""

    def __init__(self) -> None:
        super().__init__(self._attribute)
        # By text dump and instruction: the digest of each array in the constant.
        self._digests: dict[str, dict[str, str]] = {}
        self._literals: dict[str, bytes] = {}
        self._resources: dict[bytes, tuple[str, bytes]] = {}
        self._attributes: dict[str, Attribute] = {}

    @contextmanager
    def watching(self, folder: Path) -> Iterator[None]:
        """Takes the constants out of each proto that XLA dumps into the folder meanwhile."""
        has_ended = threading.Event()

        def watch() -> None:
            while not has_ended.wait(_SECONDS_BETWEEN_LOOKS):
                self._take_protos(folder)

        with ThreadPoolExecutor(1) as thread:
            watcher = thread.submit(watch)
            try:
                yield
            finally:
                has_ended.set()
        watcher.result()
        self._take_protos(folder)

    def read(self, text: str, filename: str) -> Module:
        if digests := self._digests.get(filename):
            text = _CONSTANT.sub(lambda found: found[1] + digests.get(found[2], ""), text)
        return super().read(text, filename)

    def _take_protos(self, folder: Path) -> None:
        for file in list(folder.glob(f"*{PROTO}")):
            with file.open("rb") as opened:
                if not proto_constants.is_whole(opened.read(16), file.stat().st_size):
                    continue
                # XLA writes the text first.
                dump = file.with_name(file.name.removesuffix(PROTO) + ".txt")
                text = dump.read_text("utf-8", "replace") if dump.exists() else ""
                if LEFT_OUT in text:
                    proto = memoryview(mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ))
                    self._digests[str(dump)] = self._keep_all(proto, text)
                    del proto  # Windows deletes no file that is mapped.
            file.unlink()

    def _keep_all(self, proto: memoryview, text: str) -> dict[str, str]:
        found = proto_constants.literals(proto, [name for _, name in _CONSTANT.findall(text)])
        return {instruction: " ".join(map(self._keep, arrays)) for instruction, arrays in found}

    def _keep(self, literal: memoryview) -> str:
        """Keeps a literal, and gives its digest. It is decoded later, as dumps pile up meanwhile."""
        digest = hashlib.sha1(literal, usedforsecurity=False).hexdigest()
        if digest not in self._literals:
            self._literals[digest] = bytes(literal)
        return digest

    def _attribute(self, digest: str, type: Type) -> Attribute:
        if digest not in self._attributes:
            literal = self._literals.pop(digest, None)
            raw = proto_constants.row_major_bytes(memoryview(literal)) if literal and type.has_dtype else b""
            if not raw:
                return elided(digest, type)
            # Equal numbers have one name in any layout, so that a step that keeps them shows no change.
            name, raw = self._resources.setdefault(raw, (f"constant{len(self._resources)}", raw))
            self._attributes[digest] = constant_attribute(name, raw, type)
        return self._attributes[digest]
