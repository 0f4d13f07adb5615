# mypy: ignore-errors
"""What NumPy has no one word for. The code gets a copy of each function that it calls, as it stands here."""

import numpy as np


def clamp(index, low, high):
    return min(max(int(index), low), high)


def trunc_divide(a, b):
    """Divides, and rounds toward zero. Dividing by zero gives all ones."""
    divisor = b + (b == 0) * np.ones_like(a, np.result_type(a, b))
    return np.where(b == 0, ~np.zeros_like(divisor), (a - np.fmod(a, divisor)) // divisor)[()]


def trunc_remainder(a, b):
    """The remainder that has the sign of `a`. It is `a` where `b` is zero."""
    return np.where(b == 0, a, np.fmod(a, b + (b == 0) * np.ones_like(a, np.result_type(a, b))))[()]


def int_power(base, exponent):
    power = np.power(
        base, np.where(exponent < 0, exponent & 1, exponent).astype(np.result_type(base, exponent))
    )
    return np.where((exponent < 0) & (abs(base) != 1), 0, power)[()]


def to_int(x, dtype):
    """Converts floats to integers. It saturates, and gives 0 for NaN."""
    whole, limits = np.nan_to_num(np.trunc(np.float64(x))), np.iinfo(dtype)
    is_high = whole >= limits.max
    return np.where(
        is_high, dtype(limits.max), np.where(is_high, 0, np.maximum(whole, limits.min)).astype(dtype)
    )[()]


def unsigned(x):
    x = np.asarray(x)
    return x.view(f"u{x.itemsize}")[()]


def signed(x):
    x = np.asarray(x)
    return x.view(f"i{x.itemsize}")[()]


def leading_zeros(x):
    bits = unsigned(x)
    for step in (1, 2, 4, 8, 16, 32):
        bits = bits | bits >> step
    return (8 * bits.itemsize - np.bitwise_count(bits)).astype(x.dtype)


def round_away(x):
    """Rounds halves away from zero."""
    whole = np.trunc(x)
    return np.where(abs(x - whole) >= 0.5, whole + np.sign(x), whole)[()]


def to_complex(real, imag):
    """Makes complex numbers. Unlike `real + 1j * imag`, this keeps infinities."""
    z = np.empty(np.broadcast(real, imag).shape, np.result_type(real, imag, np.complex64))
    z.real, z.imag = real, imag
    return z[()]


def fma(a, b, c):
    """`a * b + c` with a product that is not rounded, as far as a long double goes."""
    dtype = np.result_type(a, b, c)
    a, b, c = (np.asarray(x, dtype).astype(np.longdouble) for x in (a, b, c))
    return (a * b + c).astype(dtype)


def reduce_precision(x, exponent_bits, mantissa_bits):
    """Rounds to a narrower kind of float, and keeps the type."""
    limits, bias = np.finfo(x.dtype), 2 ** (exponent_bits - 1) - 1
    power = np.maximum(np.frexp(x)[1] - 1, limits.minexp) - mantissa_bits
    rounded = np.ldexp(np.rint(np.ldexp(np.float64(x), -power)), power)
    if exponent_bits < limits.nexp:
        size = np.where(abs(rounded) >= 2.0 ** (bias + 1), np.inf, abs(rounded))
        rounded = np.copysign(np.where(size < 2.0 ** (1 - bias), 0, size), x)
    return rounded.astype(x.dtype)[()]


def total_order(x):
    """Integers that sort as -NaN, -inf, ..., -0, +0, ..., +inf, +NaN."""
    bits = signed(x)
    return np.where(bits < 0, bits ^ np.iinfo(bits.dtype).max, bits)[()]


def nan_last(x):
    """Integers that sort as the floats do, with -0 equal to +0 and every NaN last."""
    x = np.asarray(x)
    return total_order(np.where(np.isnan(x), np.nan, np.where(x == 0, 0, x)).astype(x.dtype))


def erf(x):
    near = np.clip(np.float64(x), -6, 6)
    term = total = near
    for n in range(1, 120):
        term = term * 2 * near**2 / (2 * n + 1)
        total = total + term
    return np.clip(2 / np.sqrt(np.pi) * np.exp(-(near**2)) * total, -1, 1).astype(x.dtype)


def erfc(x):
    far = fraction = np.maximum(np.float64(x), 2)
    for n in range(60, 0, -1):
        fraction = far + n / 2 / fraction
    tail = np.exp(-(far**2)) / np.sqrt(np.pi) / fraction
    return np.where(x > 2, tail, 1 - erf(np.float64(x))).astype(x.dtype)[()]


def erf_inv(x):
    """The inverse of `erf`, by Newton's method."""
    rest = np.where(abs(x) < 1, 1 - abs(np.float64(x)), np.nan)
    y = np.sqrt(-np.log(rest)) * 0.8
    for _ in range(8):
        y = y + np.log(erfc(y) / rest) * erfc(y) * np.exp(y**2) * np.sqrt(np.pi) / 2
    y = np.where(abs(x) < 1e-5, abs(x) * np.sqrt(np.pi) / 2, y)
    return np.copysign(np.where(abs(x) == 1, np.inf, y), x).astype(x.dtype)[()]


def padded(x, fill, low, high, between):
    """Pads `x` before, after and between its elements. A negative amount cuts elements off."""
    for axis, (before, after, gap) in enumerate(zip(low, high, between, strict=True)):
        x = np.moveaxis(x, axis, 0)
        places = before + np.arange(len(x)) * (gap + 1)
        size = before + max(len(x) * (gap + 1) - gap, 0) + after
        is_kept = (places >= 0) & (places < size)
        wider = np.full((size, *x.shape[1:]), fill, x.dtype)
        wider[places[is_kept]] = x[is_kept]
        x = np.moveaxis(wider, 0, axis)
    return x


def windows(x, sizes, strides=None, padding=None, fill=0, spacing=None, dilation=None):
    """Every window of `x`, as an array of shape (*places, *sizes)."""
    ones = [1] * x.ndim
    low, high = np.reshape(padding or [(0, 0)] * x.ndim, (-1, 2)).T
    x = padded(x, fill, low, high, np.subtract(spacing or ones, 1))
    index = []
    for axis, (size, stride, step) in enumerate(zip(sizes, strides or ones, dilation or ones, strict=True)):
        starts = np.arange(0, x.shape[axis] - (size - 1) * step, stride)
        others = [n for n in range(2 * x.ndim) if n % x.ndim != axis]
        index.append(np.expand_dims(starts[:, None] + np.arange(size) * step, others))
    return x[tuple(index)]


def conv(
    x, kernel, layout, strides=None, padding=None, spacing=None, dilation=None, groups=1, batch_groups=1
):
    """A convolution. In a layout such as "b01f,01io->b01f", the digits are the axes of space.

    The letters are batch, feature, input and output.
    """
    x_axes, kernel_axes, result_axes = layout.replace("->", ",").split(",")
    space = "0123456789"[: x.ndim - 2]
    x = x.transpose([x_axes.index(axis) for axis in "bf" + space])
    kernel = kernel.transpose([kernel_axes.index(axis) for axis in "oi" + space])
    strides, spacing, dilation = (each and [1, 1, *each] for each in (strides, spacing, dilation))
    x = windows(
        x, [1, 1, *kernel.shape[2:]], strides, padding and [(0, 0), (0, 0), *padding], 0, spacing, dilation
    )
    x = x.squeeze((kernel.ndim, kernel.ndim + 1))
    parts = np.split(x, groups, 1) if groups > 1 else np.split(x, batch_groups)
    summed = [1, *range(kernel.ndim, x.ndim)], range(1, kernel.ndim)
    pairs = zip(parts, np.split(kernel, len(parts)), strict=True)
    result = np.concatenate([np.tensordot(part, weights, summed) for part, weights in pairs], -1)
    return result.transpose([f"b{space}f".index(axis) for axis in result_axes])


def gather(x, indices, sizes, axes, window_axes=(), dropped=(), batches=()):
    """The slices of `x` that start at `indices[..., n]` along `axes[n]`, moved inside where they stick out.

    `batches` pairs an axis of `x` with one of `indices`.
    """
    kept = [size for axis, size in enumerate(sizes) if axis not in dropped]
    result = np.empty((*indices.shape[:-1], *kept), x.dtype)
    for point in np.ndindex(indices.shape[:-1]):
        starts = dict(zip(axes, indices[point], strict=True)) | {axis: point[of] for axis, of in batches}
        corner = [clamp(starts.get(axis, 0), 0, x.shape[axis] - size) for axis, size in enumerate(sizes)]
        result[point] = x[tuple(map(slice, corner, np.add(corner, sizes)))].reshape(kept)
    return np.moveaxis(result, range(indices.ndim - 1, result.ndim), window_axes)


def scatter(combine, x, indices, updates, axes, window_axes=(), dropped=(), batches=()):
    """Combines windows of `updates` into `x`, at `indices[..., n]` along `axes[n]`.

    One that sticks out is left out. `batches` pairs an axis of `x` with one of `indices`.
    """
    result = np.array(x)
    updates = np.moveaxis(updates, window_axes, range(-len(window_axes), 0))
    for point in np.ndindex(indices.shape[:-1]):
        part = np.expand_dims(updates[point], dropped)
        starts = dict(zip(axes, indices[point], strict=True)) | {axis: point[of] for axis, of in batches}
        corner = [int(starts.get(axis, 0)) for axis in range(result.ndim)]
        if all(0 <= at <= n - size for at, n, size in zip(corner, result.shape, part.shape, strict=True)):
            for offset in np.ndindex(part.shape):
                place = tuple(map(sum, zip(corner, offset, strict=True)))
                result[place] = combine(result[place], part[offset])
    return result


def select_and_scatter(keeps, combine, x, source, start, sizes, strides=None, padding=None):
    """Picks a place in each window of `x`, and combines the window's element of `source` into it."""
    places = windows(np.arange(x.size).reshape(x.shape), sizes, strides, padding, -1)
    result = np.full(x.shape, start, source.dtype)
    for point in np.ndindex(source.shape):
        chosen = None
        for place in places[point][places[point] >= 0]:
            if chosen is None or not keeps(x.flat[chosen], x.flat[place]):
                chosen = place
        if chosen is not None:
            result.flat[chosen] = combine(result.flat[chosen], source[point])
    return result


def fold(combine, arrays, starts, axes):
    """Reduces arrays together. `combine` takes the totals so far, and then an element of each."""
    arrays = [np.moveaxis(x, axes, range(-len(axes), 0)) for x in arrays]
    kept = arrays[0].shape[: arrays[0].ndim - len(axes)]
    results = [np.full(kept, start) for start in starts]
    for point in np.ndindex(arrays[0].shape):
        place = point[: len(kept)]
        totals = combine(*(total[place] for total in results), *(x[point] for x in arrays))
        for result, total in zip(results, totals if len(arrays) > 1 else [totals], strict=True):
            result[place] = total
    return results if len(arrays) > 1 else results[0]


def sort_by(precedes, arrays, axis):
    """Sorts arrays together, and keeps ties in order. `precedes` takes two elements of each."""
    rows = [np.moveaxis(x, axis, -1).copy() for x in arrays]
    for point in np.ndindex(rows[0].shape[:-1]):
        for end in range(1, rows[0].shape[-1]):
            for i in range(end, 0, -1):
                if not precedes(*(x[point][at] for x in rows for at in (i, i - 1))):
                    break
                for x in rows:
                    x[point][[i - 1, i]] = x[point][[i, i - 1]]
    return [np.moveaxis(x, -1, axis) for x in rows] if len(rows) > 1 else np.moveaxis(rows[0], -1, axis)


def top_k(x, k, largest=True):
    """The `k` largest values and their indices. NaN is the largest, and of equals the first comes first."""
    keys = total_order(x) if x.dtype.kind == "f" else x
    indices = np.argsort(~keys if largest else keys, stable=True)[..., :k]
    return np.take_along_axis(x, indices, -1), indices.astype(np.int32)


def lanes(array, corner, shape, axes, mask):
    """Which lanes of a vector at `corner` lie inside `array`, and their indices. An axis of None repeats."""
    index = [np.full(shape, at) for at in corner]
    for offsets, axis in zip(np.indices(shape), axes, strict=True):
        if axis is not None:
            index[axis] += offsets
    is_inside = np.broadcast_to(mask, shape)
    for at, size in zip(index, array.shape, strict=True):
        is_inside = is_inside & (at >= 0) & (at < size)
    return is_inside, tuple(at[is_inside] for at in index)


def transfer_read(array, corner, shape, axes, fill, mask=True):
    is_inside, index = lanes(array, corner, shape, axes, mask)
    vector = np.full(shape, fill, array.dtype)
    vector[is_inside] = array[index]
    return vector


def transfer_write(array, corner, vector, axes, mask=True):
    is_inside, index = lanes(array, corner, vector.shape, axes, mask)
    array[index] = vector[is_inside]


def strided(buffer, offset, shape, strides):
    """A view of the memory that starts where `buffer` does, with all counted in elements."""
    start = np.lib.stride_tricks.as_strided(buffer, [offset + 1], [buffer.itemsize])[offset:]
    return np.lib.stride_tricks.as_strided(start, shape, [step * buffer.itemsize for step in strides])


def memory_under(buffer, offset=None):
    """The memory that a view lies in, and its offset there. A given offset says where the memory starts."""
    whole = buffer
    while whole.base is not None:
        whole = whole.base
    place = (buffer.ctypes.data - whole.ctypes.data) // buffer.itemsize
    start = 0 if offset is None else place - offset
    return whole.ravel("K").view(buffer.dtype)[start:], place - start


def cufft(source, target, kind, batch, dims, in_strides, out_strides, inverse=False):
    """A batch of transforms between buffers. As in cuFFT, an inverse is not divided by its length."""
    half, axes = [*dims[:-1], dims[-1] // 2 + 1], range(1, len(dims) + 1)
    is_from_real, is_to_real = kind in ("R2C", "D2Z"), kind in ("C2R", "Z2D")
    signal = strided(np.ascontiguousarray(source), 0, [batch, *(half if is_to_real else dims)], in_strides)
    if is_from_real:
        result = np.fft.rfftn(signal, dims, axes)
    elif is_to_real:
        result = np.fft.irfftn(signal, dims, axes, norm="forward")
    else:
        result = (
            np.fft.ifftn(signal, dims, axes, norm="forward") if inverse else np.fft.fftn(signal, dims, axes)
        )
    strided(target, 0, result.shape, out_strides)[...] = result
