"""Sizes and memory layouts at which vector code tends to break."""

import numpy as np


def around(*edges):
    return [edge + step for edge in edges for step in (-1, 0, 1)]


# Every tail of the widest vector (16 lanes) twice over, then unrolled loops and tiles.
LENGTHS = [*range(1, 36), *around(48, 64, 128, 256, 512, 1024), 2049]
# Short rows are vectorised across rows, and long ones along the row in segments.
CLASS_COUNTS = [*range(3, 67), *around(128, 256, 2048), 4097]
STREAMED_CLASSES = 2**18 + 37
THREADED_SIZE = 300_007


def misaligned(x, elements=0, *, extra_bytes=0):
    """A copy that starts some way past a cache line, amid bytes that read as NaN or -1."""
    x = np.asarray(x)
    offset = elements * x.itemsize + extra_bytes
    memory = np.full(x.nbytes + offset + 192, 0xFF, np.uint8)
    start = 64 + -memory.ctypes.data % 64 + offset
    copy = np.ndarray(x.shape, x.dtype, memory, start)
    copy[...] = x
    return copy


def strided(x):
    copy = np.zeros([2 * n for n in x.shape], x.dtype)[(slice(None, None, 2),) * x.ndim]
    copy[...] = x
    return copy


def sliced(x):
    """A view that leaves out the last position of each dimension, like `logits[:, :-1]`."""
    return np.pad(x, (0, 1))[(slice(-1),) * x.ndim]


def read_only(x):
    copy = x.copy()
    copy.flags.writeable = False
    return copy


# Each gives the same values in different memory.
LAYOUTS = {
    "transposed": np.asfortranarray,
    "strided": strided,
    "sliced": sliced,
    "reversed": lambda x: np.flip(np.flip(x).copy()),
    "big_endian": lambda x: x.astype(x.dtype.newbyteorder(">")),
    "unaligned": lambda x: misaligned(x, extra_bytes=1),
    "read_only": read_only,
}


def random_logits(rng, shape, dtype=np.float64):
    return rng.normal(0, 3, shape).astype(dtype)


def random_distributions(rng, shape, dtype=np.float64):
    mass = rng.uniform(0.05, 1, shape) ** 2
    return (mass / mass.sum(-1, keepdims=True)).astype(dtype)


def random_weights(rng, shape):
    """Weights with some zeros, but never in the first row."""
    weights = rng.uniform(0.1, 3, shape) * (rng.random(shape) > 0.2)
    weights.flat[0] = 1.5
    return weights
