"""A program that times NumPy's matrix product as dgemm times the BLAS's: the median batch after a warm-up.

It takes the seconds for each order, then the orders, and runs with same_blas.c preloaded.
"""

import ctypes
import json
import sys
from statistics import median
from time import perf_counter

import numpy as np

BATCH_SECONDS, LEAST_BATCHES = 0.03, 3


def rate_and_products(order: int, seconds: float) -> tuple[float, int]:
    a, b, c = (np.random.default_rng(seed).uniform(-1, 1, (order, order)) for seed in range(3))
    start, samples, repeats, products = perf_counter(), list[float](), 1, 0
    while len(samples) <= LEAST_BATCHES or perf_counter() - start < seconds:
        begun = perf_counter()
        for _ in range(repeats):
            np.matmul(a, b, out=c)
        samples.append((perf_counter() - begun) / repeats)
        products += repeats
        repeats = max(round(BATCH_SECONDS / samples[-1]), 1)
    np.testing.assert_allclose(c.sum(axis=1), a @ b.sum(axis=1), atol=1e-9 * order)
    return 2 * order**3 / median(samples[1:]) / 1e9, products


if __name__ == "__main__":
    results = [rate_and_products(int(order), float(sys.argv[1])) for order in sys.argv[2:]]
    preloaded = ctypes.CDLL(None)
    preloaded.forwarded_to.restype = ctypes.c_char_p
    forwarded = ctypes.c_long.in_dll(preloaded, "forwarded_products").value
    blas = preloaded.forwarded_to().decode() if forwarded == sum(products for _, products in results) else ""
    print(json.dumps({"rates": [rate for rate, _ in results], "blas": blas}))
