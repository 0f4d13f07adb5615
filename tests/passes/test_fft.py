import jax.numpy as jnp
import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.passes.fft import fft_pass, lower_fft_to_gpu
from tests.support.fft_cases import KINDS, buffer_program, case, lower, tensor_program

C64 = "complex<f32>"


def trace(text):
    return viz.trace(viz.parse(text), lower_fft_to_gpu())


def named(module, name):
    return [op for op in module.walk() if op.name == name]


def test_an_inverse_all_the_way_down():
    given = tensor_program("IRFFT", [8], f"tensor<2x5x{C64}>", "tensor<2x8xf32>")
    expected = """
    !chain = !tfrt.chain  !stream = !tfrt_gpu.stream  !context = !tfrt_gpu.context
    !plan = !tfrt_gpu.fft.handle  !allocator = !tfrt_gpu.allocator  !blas = !tfrt_gpu.blas.handle
    !in = memref<2x5xcomplex<f32>>  !out = memref<2x8xf32>
    func.func @main(%x: tensor<2x5xcomplex<f32>>) -> tensor<2x8xf32> {
      %in = "bufferization.to_buffer"(%x) : (tensor<2x5xcomplex<f32>>) -> !in
      %out = memref.alloc() : !out
      "tfrt_gpu.streamify"() ({
      ^bb0(%chain: !chain, %stream: !stream):
        %context = "tfrt_gpu.stream.get_context"(%stream) : (!stream) -> !context
        %plan = "tfrt_gpu.fft.create"(%context) {type = "CUFFT_C2R", batch = 2, dims = [8],
            in_strides = [5, 1], out_strides = [8, 1]} : (!context) -> !plan
        %size = "tfrt_gpu.fft.get_workspace_size"(%plan) : (!plan) -> i64
        %allocator = "tfrt_gpu.allocator.create"(%context) : (!context) -> !allocator
        %workspace = "tfrt_gpu.mem.allocate"(%allocator, %stream, %size, %chain)
            : (!allocator, !stream, i64, !chain) -> !tfrt_gpu.buffer
        %executed = "tfrt_gpu.fft.execute"(%stream, %plan, %in, %out, %workspace, %chain)
            {direction = "CUFFT_INVERSE"} : (!stream, !plan, !in, !out, !tfrt_gpu.buffer, !chain) -> !chain
        %count = "tfrt.constant.i32"() {value = 16 : i32} : () -> i32
        %scale = "tfrt.constant.f32"() {value = 0.125 : f32} : () -> f32
        %stride = "tfrt.constant.i32"() {value = 1 : i32} : () -> i32
        %blas = "tfrt_gpu.blas.create"(%context) : (!context) -> !blas
        %scaled = "tfrt_gpu.blas.scal"(%blas, %stream, %count, %scale, %out, %stride, %executed)
            {typeAlpha = "CUDA_R_32F", typeX = "CUDA_R_32F", executionType = "CUDA_R_32F"}
            : (!blas, !stream, i32, f32, !out, i32, !chain) -> !chain
        "tfrt.return"(%scaled) : (!chain) -> ()
      }) : () -> ()
      %y = "bufferization.to_tensor"(%out) : (!out) -> tensor<2x8xf32>
      return %y : tensor<2x8xf32>
    }"""
    assert str(lower(given)) == str(viz.parse(expected))


def test_three_steps_that_keep_what_they_move():
    bufferize, streamify, last = viz.trace(viz.example("fft_inverse"), lower_fft_to_gpu())
    assert [s.pattern for s in (bufferize, streamify, last)] == [
        "bufferize_fft",
        "streamify_fft",
        "lower_fft",
    ]
    assert streamify.erased == ()
    assert [op.name for op in last.erased] == ["lmhlo.fft"]
    assert set(last.origins.values()) == {last.erased[0].id}
    assert list(last.stages) == ["plan", "workspace", "execute", "scale"]
    assert "6 times too large" in last.explanation and "count = 24" in last.explanation
    for step in (bufferize, streamify, last):
        assert str(viz.parse(str(step.after))) == str(step.after)


@pytest.mark.parametrize(
    ("kind", "double", "type", "count"),
    [
        ("FFT", False, "C2C", None),
        ("FFT", True, "Z2Z", None),
        ("IFFT", False, "C2C", 384),
        ("IFFT", True, "Z2Z", 384),
        ("RFFT", False, "R2C", None),
        ("RFFT", True, "D2Z", None),
        ("IRFFT", False, "C2R", 192),
        ("IRFFT", True, "Z2D", 192),
    ],
)
def test_plan_and_count(kind, double, type, count):
    result = lower(case(kind, (2, 3), (4, 8), double).on_tensors)
    (create,) = named(result, "tfrt_gpu.fft.create")
    assert (create.attr("type"), create.attr("batch"), create.attr("dims")) == (f"CUFFT_{type}", 6, (4, 8))
    assert create.attr("in_strides") == ((20, 5, 1) if kind == "IRFFT" else (32, 8, 1))
    assert create.attr("out_strides") == ((20, 5, 1) if kind == "RFFT" else (32, 8, 1))
    assert [op.attr("value") for op in named(result, "tfrt.constant.i32")] == ([count, 1] if count else [])


def test_a_double_is_scaled_by_a_double():
    module = viz.parse(case("IFFT", (), (3,), double=True).on_tensors)
    assert named(lower(module), "tfrt.constant.f64")[0].attr("value") == 1 / 3
    rounded = viz.trace(module, fft_pass(lambda points: float(np.float32(1 / points)))).result
    assert named(rounded, "tfrt.constant.f64")[0].attr("value") == 0.3333333432674408


def test_sizes_past_int32():
    type = f"memref<65536x32768x65536x65536x{C64}>"
    (create,) = named(lower(buffer_program("FFT", [65536, 65536], type, type)), "tfrt_gpu.fft.create")
    assert (create.attr("batch"), create.attr("in_strides")) == (2**31, (2**32, 65536, 1))


def test_the_largest_count():
    spectrum, signal = f"memref<{2**30}x{C64}>", f"memref<{2**31 - 1}xf32>"
    result = lower(buffer_program("IRFFT", [2**31 - 1], spectrum, signal))
    assert named(result, "tfrt.constant.i32")[0].attr("value") == 2**31 - 1


def test_mhlo_is_lowered_like_stablehlo():
    type = f"tensor<8x{C64}>"
    mhlo = f"""func.func @main(%x: {type}) -> {type} {{
      %y = "mhlo.fft"(%x) {{fft_type = #mhlo<fft_type IFFT>, fft_length = dense<8> : tensor<1xi64>}}
          : ({type}) -> {type}
      return %y : {type} }}"""
    assert str(lower(mhlo)) == str(lower(tensor_program("IFFT", [8], type, type)))


@pytest.mark.parametrize("spelling", ['"IRFFT"', "#stablehlo<fft_type IRFFT>"])
def test_other_spellings_of_the_type(spelling):
    text = case("IRFFT", (2,), (8,)).on_buffers
    assert str(lower(text.replace("#mhlo<fft_type IRFFT>", spelling))) == str(lower(text))


@pytest.mark.parametrize("function", [jnp.fft.fft, jnp.fft.ifft2, jnp.fft.rfftn, jnp.fft.irfft])
def test_from_jax(function):
    x = np.random.default_rng(0).normal(size=(2, 3, 4)).astype(np.float32)
    result = lower(viz.from_jax(function, x))
    assert len(named(result, "tfrt_gpu.fft.execute")) == 1
    np.testing.assert_allclose(viz.run(result, x, device="cpu")[0], function(x), atol=1e-5)


@pytest.mark.parametrize(
    "text",
    [
        *(case(kind, (0,), (4,)).on_tensors for kind in KINDS),
        tensor_program("IFFT", [0], f"tensor<2x0x{C64}>", f"tensor<2x0x{C64}>"),
        tensor_program("RFFT", [0], "tensor<2x0xf32>", f"tensor<2x0x{C64}>"),
        buffer_program("IRFFT", [0], f"memref<2x1x{C64}>", "memref<2x0xf32>"),
    ],
)
def test_an_empty_result_needs_no_plan(text):
    steps = trace(text)
    (streamify,) = named(steps.result, "tfrt_gpu.streamify")
    assert [op.name for op in streamify.regions[0].block.ops] == ["tfrt.return"]
    assert "nothing to plan" in steps[-1].explanation


def same_type(kind, length, type):
    return buffer_program(kind, length, type, type)


PLAIN = same_type("FFT", [8], f"memref<8x{C64}>")
REFUSED = [
    ("expected static shapes", tensor_program("FFT", [8], f"tensor<?x8x{C64}>", f"tensor<?x8x{C64}>")),
    ("expected static shapes", same_type("FFT", [8], f"memref<*x{C64}>")),
    ("expected dense row-major", same_type("FFT", [8], f"memref<4x8x{C64}, strided<[1, 4]>>")),
    ("expected dense row-major", same_type("FFT", [8], f"memref<4x8x{C64}, strided<[16, 1]>>")),
    ("expected dense row-major", same_type("FFT", [8], f"memref<8x{C64}, strided<[1], offset: ?>>")),
    ("expected dense row-major", same_type("FFT", [8], f"memref<8x8x{C64}, affine_map<(i, j) -> (j, i)>>")),
    ('unknown FFT type "DCT"', PLAIN.replace("#mhlo<fft_type FFT>", '"DCT"')),
    ("unknown FFT type", PLAIN.replace("fft_type =", "other =")),
    ("list of sizes", PLAIN.replace("fft_length =", "other =")),
    ("list of sizes", PLAIN.replace("dense<[8]> : tensor<1xi64>", "[8.0]")),
    ("list of sizes", PLAIN.replace("dense<[8]>", "dense<[-8]>")),
    ("list of sizes", PLAIN.replace("dense<[8]> : tensor<1xi64>", "dense<[8.0]> : tensor<1xf80>")),
    ("rank 1000000000", PLAIN.replace("dense<[8]> : tensor<1x", "dense<8> : tensor<1000000000x")),
    ("half precision", buffer_program("RFFT", [8], "memref<8xf16>", f"memref<5x{C64}>")),
    ("half precision", same_type("FFT", [8], "memref<8xcomplex<bf16>>")),
    ("not f64 to complex<f32>", buffer_program("RFFT", [8], "memref<8xf64>", f"memref<5x{C64}>")),
    ("not f32 to f32", same_type("FFT", [8], "memref<8xf32>")),
    ("rank 0", same_type("FFT", [], f"memref<8x{C64}>")),
    ("rank 4", same_type("FFT", [2, 2, 2, 2], f"memref<2x2x2x2x{C64}>")),
    ("too few dimensions", same_type("FFT", [8, 8], f"memref<8x{C64}>")),
    ("input's shape [8] contradicts", same_type("FFT", [4], f"memref<8x{C64}>")),
    ("RFFT needs [5]", buffer_program("RFFT", [8], "memref<8xf32>", f"memref<8x{C64}>")),
    ("FFT needs [2, 8]", buffer_program("FFT", [8], f"memref<2x8x{C64}>", f"memref<3x8x{C64}>")),
    ("2,147,483,648 reals", same_type("IFFT", [2**20], f"memref<1024x{2**20}x{C64}>")),
    ("an input memref", same_type("FFT", [8], f"tensor<8x{C64}>")),
]


@pytest.mark.parametrize(("reason", "text"), REFUSED, ids=[reason for reason, _ in REFUSED])
def test_a_refused_fft_is_left_as_it_was(reason, text):
    steps = trace(text)
    (declined,) = steps.declined
    assert len(steps) == 0 and declined.op.short_name == "fft"
    assert reason in declined.reason


@pytest.mark.parametrize("layout", ["strided<[8, 8, 1]>", "strided<[8, 99, 1], offset: 0>", "1"])
def test_row_major_by_another_name(layout):
    assert len(trace(same_type("FFT", [8], f"memref<4x1x8x{C64}, {layout}>"))) == 2


def test_ffts_that_share_a_block_are_chained_in_order():
    fft = f"""
      "lmhlo.fft"(%a, %a) {{fft_length = dense<LENGTH> : tensor<1xi64>, fft_type = "KIND"}}
          : (memref<4x{C64}>, memref<4x{C64}>) -> ()"""
    calls = [("FFT", "5"), ("IFFT", "4"), ("FFT", "4")]
    steps = trace(f"""func.func @main(%a: memref<4x{C64}>) {{
      "tfrt_gpu.streamify"() ({{ ^bb0(%chain: !tfrt.chain, %stream: !tfrt_gpu.stream):
        {"".join(fft.replace("KIND", kind).replace("LENGTH", length) for kind, length in calls)}
        "tfrt.return"(%chain) : (!tfrt.chain) -> ()
      }}) : () -> ()
      return }}""")
    block = named(steps.result, "tfrt_gpu.streamify")[0].regions[0].block
    first, scal, second, end = (op for op in block.ops if op.name.endswith(("execute", "scal", "return")))
    chains = [block.arguments[0], first.result, scal.result, second.result]
    assert [op.operands[-1] for op in (first, scal, second, end)] == chains
    assert ["contradicts" in declined.reason for declined in steps.declined] == [True]
