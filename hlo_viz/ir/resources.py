"""The blobs in a program's `{-# dialect_resources ... #-}`, which `dense_resource<name>` refers to."""

import re
from collections.abc import Mapping

from .syntax import STRING, quote_name, unquote

_BUILTIN = re.compile(r"^    builtin: \{\n", re.M)
_BLOB = re.compile(rf' +({STRING}|[^\s:]+): "0x')
_REFERENCE = re.compile(rf"dense_resource<({STRING}|[^>]*)>")
# A blob starts with its alignment, in four bytes.
_ALIGNMENT_DIGITS = 8
_ALIGNED_TO_16 = "10000000"


def read_blobs(section: str) -> dict[str, bytes]:
    """The blobs by name, from the section as MLIR prints it."""
    blobs = {}
    start = _BUILTIN.search(section)
    at = start.end() if start else len(section)
    while entry := _BLOB.match(section, at):
        end = section.index('"', entry.end())
        blobs[unquote(entry[1])] = bytes.fromhex(section[entry.end() + _ALIGNMENT_DIGITS : end])
        at = section.index("\n", end) + 1
    return blobs


def write_blobs(blobs: Mapping[str, bytes]) -> str:
    """The section that holds these blobs. Empty if there are none."""
    entries = (f'      {quote_name(name)}: "0x{_ALIGNED_TO_16}{blob.hex()}"' for name, blob in blobs.items())
    body = ",\n".join(entries)
    return f"\n{{-#\n  dialect_resources: {{\n    builtin: {{\n{body}\n    }}\n  }}\n#-}}\n" if blobs else ""


def resource_name(attribute_text: str) -> str | None:
    found = _REFERENCE.match(attribute_text)
    return unquote(found[1]) if found else None
