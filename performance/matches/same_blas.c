/* NumPy's wheels bring an OpenBLAS of their own. This hands their products to the file that BLAS names instead. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

enum { ROW_MAJOR = 101, NOT_TRANSPOSED = 111 };

typedef void dgemm(const char *, const char *, const int *, const int *, const int *, const double *, const double *,
                   const int *, const double *, const int *, const double *, double *, const int *, size_t, size_t);

static dgemm *multiply;
long forwarded_products;

__attribute__((constructor)) static void load(void)
{
    multiply = (dgemm *)dlsym(dlopen(BLAS, RTLD_NOW), "dgemm_");
}

const char *forwarded_to(void)
{
    Dl_info where;
    return dladdr((void *)multiply, &where) ? where.dli_fname : "";
}

void scipy_cblas_dgemm64_(int layout, int transpose_a, int transpose_b, int64_t m, int64_t n, int64_t k, double alpha,
                          const double *a, int64_t lda, const double *b, int64_t ldb, double beta, double *c,
                          int64_t ldc)
{
    if (layout != ROW_MAJOR)
        abort();
    /* By rows, A B is B A by columns. */
    const int sizes[] = {(int)n, (int)m, (int)k}, strides[] = {(int)ldb, (int)lda, (int)ldc};
    multiply(transpose_b == NOT_TRANSPOSED ? "N" : "T", transpose_a == NOT_TRANSPOSED ? "N" : "T", sizes, sizes + 1,
             sizes + 2, &alpha, b, strides, a, strides + 1, &beta, c, strides + 2, 1, 1);
    forwarded_products++;
}
