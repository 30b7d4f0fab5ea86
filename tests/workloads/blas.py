"""usage: blas.py VALUE. Calls OpenBLAS's sgemm, sgemv, sdot and saxpy on a matrix full of VALUE."""
import ctypes
import sys
import time
from ctypes import c_float

N, ROW_MAJOR, AS_IS = 256, 101, 111
blas = ctypes.CDLL("libopenblas.so.0")
a, b, c = ((c_float * (N * N))(*[value] * (N * N)) for value in (float(sys.argv[1]), 0.5, 0))
one, zero = c_float(1), c_float(0)
for call in (
    lambda: blas.cblas_sgemm(ROW_MAJOR, AS_IS, AS_IS, N, N, N, one, a, N, b, N, zero, c, N),
    lambda: blas.cblas_sgemv(ROW_MAJOR, AS_IS, N, N, one, a, N, b, 1, zero, c, 1),
    lambda: blas.cblas_sdot(N * N, a, 1, b, 1),
    lambda: blas.cblas_saxpy(N * N, one, a, 1, c, 1),
):
    end = time.process_time() + 0.15
    while time.process_time() < end:
        call()
