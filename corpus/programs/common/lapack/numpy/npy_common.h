/* See npy_cblas.h. */
