"""HLO as a serialized protocol buffer: an HloModuleProto, bare or inside an HloProto or an HloSnapshot.

A wrapper holds the next in its field 1. A module has its name there, and its entry's name in field 2.
"""

import re

from ...errors import HloVizError
from ...ir.syntax import shorten
from ..reading.converting import hlo_as_printed

# A field is its tag, its length at seven bits a byte, and its content.
_LENGTH = rb"[\x80-\xff]{0,4}[\x00-\x7f]"
_WRAPPER = re.compile(rb"\x0a(%s)(?=\x0a)" % _LENGTH)
_START = re.compile(rb"(?:\x0a%s){1,3}[ -~]*\x12" % _LENGTH)


def is_hlo_proto(data: bytes) -> bool:
    return bool(_START.match(data))


def text_of_proto(data: bytes, filename: str) -> str:
    """The module as XLA would have dumped it as text."""
    while wrapper := _WRAPPER.match(data):
        length = sum((byte & 0x7F) << (7 * place) for place, byte in enumerate(wrapper[1]))
        data = data[wrapper.end() : wrapper.end() + length]
    try:
        return hlo_as_printed(data)
    except HloVizError as error:
        raise HloVizError(
            f"{filename} is an HLO proto that jaxlib can't read: {shorten(str(error), 400)}\n"
            "It is damaged, cut short, or from a newer XLA. Copy it again in binary mode, upgrade jaxlib, "
            "or dump it with --xla_dump_hlo_as_text."
        ) from None
