from argparse import ArgumentError, ArgumentParser

import pytest

import hlo_viz as viz
from hlo_viz.flags import add_pass_flags, has_pass_flags, trace_as_flagged


def parsed(line):
    parser = ArgumentParser(exit_on_error=False)
    add_pass_flags(parser)
    return parser.parse_args(line.split())


def traced(example, line):
    return trace_as_flagged(viz.example(example), parsed(line))


def test_the_default_is_that_of_viz_trace():
    assert traced("case", "").pass_names == viz.trace(viz.example("case")).pass_names
    assert traced("case", "-p all").pass_names == traced("case", "").pass_names


def test_passes_run_in_the_order_of_their_flags():
    names = traced("case", "-p fft,control-flow --mlir cse --passes dead-ops").pass_names
    assert names == ("lower_fft_to_gpu", "legalize_control_flow", "cse", "remove_dead_ops")


@pytest.mark.parametrize("name", sorted(set(viz.passes.__all__) - {"buggy", "mlir"}))
def test_every_pass_can_be_named_as_in_python(name):
    order = "--order j,i" if name == "interchange_loops" else ""
    assert traced("case", f"-p {name} {order}").pass_names == (name,)
    assert traced("case", f"-p {name.replace('_', '-')} {order}").pass_names == (name,)


def test_the_order_and_the_tile_reach_the_loops():
    nest = viz.parse("""
        func.func @fill(%to: memref<8x8xf32>, %x: f32) {
          affine.for %i = 0 to 8 {
            affine.for %j = 0 to 8 {
              affine.store %x, %to[%j, %i] : memref<8x8xf32>
            }
          }
          return
        }""")
    flagged = trace_as_flagged(nest, parsed("-p interchange,tile --order j,i --tile 2x4"))
    expected = viz.trace(nest, viz.passes.interchange_loops("j", "i"), viz.passes.tile_loops((2, 4)))
    assert len(flagged) == 2
    assert str(flagged.result) == str(expected.result)


@pytest.mark.parametrize(("text", "tile"), [("4", (4,)), ("2x4", (2, 4)), ("4,2", (4, 2))])
def test_the_tile_reaches_the_pass(text, tile):
    expected = viz.trace(viz.example("unroll"), viz.passes.unroll_vectors(tile))
    assert str(traced("unroll", f"--tile {text}").result) == str(expected.result)


@pytest.mark.parametrize(
    ("example", "line"), [("einsum_trace", ""), ("unroll_1d", "--tile 4"), ("fft_inverse", "-p fft")]
)
def test_buggy_swaps_in_the_miscompile(example, line):
    assert viz.check(traced(example, line)).ok
    assert not viz.check(traced(example, f"{line} --buggy")).ok


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("-p einsum,nope", "no pass 'nope': use einsum, map"),
        ("-p buggy", "no pass 'buggy'"),
        ("--tile 0x2", "such as 4 or 2x2, not '0x2'"),
        ("--tile 2x", "such as 4 or 2x2"),
        ("--max-steps=-1", "from 0 up"),
    ],
)
def test_a_wrong_value_is_named(line, message):
    with pytest.raises(ArgumentError, match=message):
        parsed(line)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("-p einsum --tile 2", "--tile would do nothing"),
        ("-p interchange", "interchange and --order go together"),
        ("--order j,i", "interchange and --order go together"),
        ("-p map --buggy", "--buggy would do nothing"),
        ("--mlir nope", "no pass named 'nope'"),
        ("--each-pattern", "--each-pattern would do nothing"),
        ("--max-steps 2", "limit of 2 steps"),
    ],
)
def test_flags_that_cannot_be_followed(line, message):
    with pytest.raises(viz.HloVizError, match=message):
        traced("case", line)


def test_choosing_a_chunk_asks_for_no_pass():
    assert not has_pass_flags(parsed("--chunk 1"))
    assert all(has_pass_flags(parsed(line)) for line in ["-p map", "--tile 2", "--buggy", "--max-steps 0"])
