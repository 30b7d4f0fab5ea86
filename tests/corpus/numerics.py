"""usage: numerics.py JOB. Gives each call of the job an equal part of a second and a half."""
import ctypes
import sys
import time
from functools import partial

import numpy as np

SECONDS = 1.5
FLOATS = np.float32, np.float64
INTEGERS = np.uint8, np.int16, np.int32, np.int64
random = np.random.default_rng(1)


def arrays(shape, types):
    return [random.uniform(1, 50, shape).astype(type) for type in types]


def gemm():
    return [partial(np.matmul, a, a.copy()) for a in arrays((600, 600), FLOATS)]


def vectors():
    for a in arrays((300, 300), FLOATS + (np.complex64, np.complex128)):
        yield from (partial(np.dot, *pair) for pair in ((a, a[0]), (a[0], a), (a.ravel(), a.ravel())))


def lapack():
    a, = arrays((300, 300), [np.float64])
    return [partial(np.linalg.solve, a, a), partial(np.linalg.qr, a), partial(np.linalg.svd, a),
            partial(np.linalg.cholesky, a @ a.T), partial(np.linalg.eigh, a + a.T)]


def ufuncs():
    for a in arrays(20000, FLOATS):
        yield from (partial(f, a) for f in (np.exp, np.log, np.sin, np.tanh, np.sqrt, np.abs))
    for a in arrays(20000, FLOATS + INTEGERS):
        yield from (partial(f, a, a[::-1].copy()) for f in (np.add, np.multiply, np.maximum, np.less))


def reductions():
    return [partial(f, a) for a in arrays(100000, FLOATS + INTEGERS)
            for f in (np.sum, np.max, np.argmax, np.std, np.count_nonzero)]


def sort():
    return [partial(f, a) for a in arrays(50000, FLOATS + INTEGERS) for f in (np.sort, np.argsort)]


def fft():
    return [partial(f, *arrays(n, [np.float64])) for n in (4096, 6000) for f in (np.fft.fft, np.fft.rfft)]


def fftw():
    forward, estimate = -1, 1 << 6
    for name, type in ("fftw", np.complex128), ("fftwf", np.complex64):
        library = ctypes.CDLL(f"lib{name.replace('fftw', 'fftw3')}.so.3")
        plan, execute = library[name + "_plan_dft_1d"], library[name + "_execute"]
        plan.restype = ctypes.c_void_p
        for n in 1024, 6000, 65536:
            a, b = arrays(n, [type, type])
            pointers = [x.ctypes.data_as(ctypes.c_void_p) for x in (a, b)]
            made = ctypes.c_void_p(plan(n, *pointers, forward, estimate))
            yield lambda run=execute, made=made, keep=(a, b): run(made)


calls = list(globals()[sys.argv[1]]())
for call in calls:
    end = time.process_time() + SECONDS / len(calls)
    while time.process_time() < end:
        for _ in range(5):
            call()
