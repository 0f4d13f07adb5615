"""Reads the HLO text that XLA prints.

XLA's own converter to MLIR loses the instructions' names, repeats each fused computation, and takes as long
for a dump in which one line changed as for the first. So it is asked only what each distinct form of
instruction means, and the program is put together here:
- An instruction becomes its StableHLO or MHLO op, with XLA's name for its value and its metadata as source.
- Tuples vanish, since an op has several results. So a pass that only repacks tuples is no step.
- A computation becomes a region, unless `call` or `custom-call` names it. One that nothing calls is dropped.
- A layout other than row-major is in the attributes `result_layout` and `xla_shape`.
- Control dependencies are left out, and a scheduled program's ops stand in their order.
- An asynchronous instruction, or one that jaxlib can't convert, is a foreign op such as `xla.scaled_dot`,
  with its attributes as text. A shape with no MLIR type is a foreign type, such as `!xla.opaque`.
"""
