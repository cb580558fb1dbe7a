/* With the two headers beside it, all that NumPy's LAPACK needs of NumPy and of Python. */
#define CBLAS_INT int
#define BLAS_FUNC(name) name##_
