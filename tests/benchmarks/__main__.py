"""`make bench`: prints the table of docs/reference/benchmarks.md. Name some benchmarks to run only those."""

import sys
from importlib import import_module

BENCHMARKS = (
    "first_picture",
    "in_the_browser",
    "stability",
    "tracing",
    "checking",
    "mutations",
    "mlir_log",
    "exports",
    "xla",
    "memory",
    "weights",
    "reducing",
    "devices",
    "hlo_text",
    "cache",
)

chosen = sys.argv[1:] or BENCHMARKS
if unknown := set(chosen) - set(BENCHMARKS):
    sys.exit(f"no benchmark {min(unknown)!r}; there are {', '.join(BENCHMARKS)}")
print("| What | hlo_viz | Compared with | Ratio | Target |\n|---|---|---|---|---|")
for name in chosen:
    for row in import_module(f"tests.benchmarks.{name}").measure():
        print("|", " | ".join(row), "|", flush=True)
