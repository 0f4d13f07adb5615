"""Names what a file really is, when it is no program that we can read."""

import re

_PACKED = "Unpack it, or give the file a name that ends in {}."
_IN_A_DUMP = "In XLA's dump folder, the program is in the files whose names end in optimizations.txt."
_BINARY = [
    (
        rb"PK\x03\x04.{0,200}?(data\.pkl|archive_format|\.data/|/models/)",
        "a model that PyTorch saved. Load it in Python, and give it to viz.from_torch.",
    ),
    (rb"PK\x03\x04", f"a zip archive. {_PACKED.format('.zip')}"),
    (rb"\x1f\x8b", f"compressed with gzip. {_PACKED.format('.gz, or .tar.gz for an archive')}"),
    (rb"BZh\d1AY", f"compressed with bzip2. {_PACKED.format('.bz2')}"),
    (rb"\xfd7zXZ", f"compressed with xz. {_PACKED.format('.xz')}"),
    (rb".{257}ustar(\0| {2}\0)", f"a tar archive. {_PACKED.format('.tar')}"),
    (rb"\x28\xb5\x2f\xfd", "compressed with zstd. Unpack it first."),
    (rb"\x7fELF", f"machine code. {_IN_A_DUMP}"),
    (rb"7z\xbc\xaf|Rar!\x1a", "a 7z or RAR archive. Unpack it first."),
]
_TEXT = [
    (
        r"\s*IR \{\s",
        "torch_xla's own IR, not MLIR or HLO. Run the program again with XLA_SAVE_TENSORS_FMT=hlo.",
    ),
    (
        r"""\s*['"](HloModule |module |func\.func |#loc).*\\n""",
        "a Python string as a cell shows it, with quotes and \\n in it. Print it, and copy that.",
    ),
    (r"\s*digraph\b", "a drawing for Graphviz. Have the compiler write the program as text."),
    (r"\s*<(!DOCTYPE html|html)\b", "a web page. Save the raw file, or have XLA dump the program as text."),
    (
        r'\s*(hlo_module \{\s*)?name: ".*"\s*entry_computation_name:',
        "an HLO proto in protobuf's text form, which jaxlib can't read. Dump it with --xla_dump_hlo_as_text.",
    ),
    (
        r"\s*(BufferAssignment:|HloLiveRange |Memory Space: |Total bytes( used)?: |xla_\w+: )",
        f"one of XLA's reports on a program. {_IN_A_DUMP}",
    ),
    (r"; ModuleID = ", f"LLVM IR, not MLIR or HLO. {_IN_A_DUMP}"),
    (r"version https://git-lfs", "only Git LFS's pointer to a file. Fetch the file with git lfs pull."),
]


def other_format(content: str | bytes) -> str | None:
    """What the content is and what to do, to follow "x is". None if it is nothing that we know."""
    if isinstance(content, bytes):
        return next((said for start, said in _BINARY if re.match(start, content, re.S)), None)
    return next((said for start, said in _TEXT if re.match(start, content, re.I)), None)
