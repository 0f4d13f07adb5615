"""Reads the HLO text that XLA prints.

XLA's own converter to MLIR loses the instructions' names, repeats each fused computation, and takes as long
for a dump in which one line changed as for the first. So it is asked only what each distinct form of
instruction means, and the program is put together here.
"""
