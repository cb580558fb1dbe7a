/* The operations that GSL has for every type of element. NAME(a, b) puts the type's name between a and b. */
static void NAME(operations, )(size_t n, Random *random) {
  NAME(gsl_matrix, ) *a = NAME(gsl_matrix, _alloc)(n, n), *b = NAME(gsl_matrix, _alloc)(n, n);
  NAME(gsl_matrix, _set_all)(b, 2);
  for (size_t at = 0; at < n * n; at++)
    a->data[at] = 1 + below(random, 9);
  NAME(gsl_vector, _view) x = NAME(gsl_vector, _view_array)(a->data, n * n);
  NAME(gsl_vector, _view) y = NAME(gsl_vector, _view_array)(b->data, n * n), row = NAME(gsl_matrix, _row)(a, 0);
  NAME(gsl_matrix, _add)(b, a), NAME(gsl_matrix, _mul_elements)(b, a), NAME(gsl_matrix, _div_elements)(b, a);
  NAME(gsl_matrix, _sub)(b, a), NAME(gsl_matrix, _scale)(b, 2), NAME(gsl_matrix, _add_constant)(b, 1);
  NAME(gsl_matrix, _scale_columns)(b, &row.vector), NAME(gsl_matrix, _transpose)(b);
  keep(b->data, n * n * sizeof *b->data);
  NAME(gsl_matrix, _transpose_memcpy)(b, a), NAME(gsl_matrix, _swap)(a, b), NAME(gsl_matrix, _memcpy)(b, a);
  NAME(gsl_matrix, _tricpy)(CblasLower, CblasUnit, b, a), NAME(gsl_matrix, _transpose_tricpy)(CblasUpper, CblasUnit, b, a);
  NAME(gsl_vector, _add)(&y.vector, &x.vector), NAME(gsl_vector, _sub)(&y.vector, &x.vector);
  NAME(gsl_vector, _mul)(&y.vector, &x.vector), NAME(gsl_vector, _div)(&y.vector, &x.vector);
  NAME(gsl_vector, _axpby)(2, &x.vector, 2, &y.vector), NAME(gsl_vector, _add_constant)(&y.vector, 1);
  NAME(gsl_vector, _scale)(&y.vector, 2), NAME(gsl_vector, _reverse)(&y.vector);
  NAME(gsl_vector, _swap)(&x.vector, &y.vector);
  keep(a->data, n * n * sizeof *a->data);
  NAME(gsl_vector, _memcpy)(&x.vector, &y.vector);
  size_t i, j, count = n * n;
  NAME(gsl_matrix, _max_index)(a, &i, &j);
  double found[] = {
      i * n + j,
      NAME(gsl_matrix, _max)(a),
      NAME(gsl_matrix, _min)(a),
      NAME(gsl_matrix, _equal)(a, b),
      NAME(gsl_matrix, _ispos)(a),
      NAME(gsl_vector, _max)(&x.vector),
      NAME(gsl_vector, _min_index)(&x.vector),
      NAME(gsl_vector, _sum)(&x.vector),
      NAME(gsl_vector, _equal)(&x.vector, &y.vector),
      NAME(gsl_vector, _isnonneg)(&x.vector),
      NAME(gsl_stats, _variance)(a->data, 1, count),
      NAME(gsl_stats, _absdev_m)(a->data, 1, count, 5),
      NAME(gsl_stats, _skew_m_sd)(a->data, 1, count, 5, 2),
      NAME(gsl_stats, _covariance_m)(a->data, 1, b->data, 1, count, 5, 5),
      NAME(gsl_stats, _max)(a->data, 1, count),
      NAME(gsl_stats, _min_index)(a->data, 1, count),
  };
  keep(found, sizeof found);
  NAME(gsl_matrix, _set_identity)(b), NAME(gsl_matrix, _set_zero)(a), NAME(gsl_vector, _set_all)(&x.vector, 1);
  NAME(gsl_matrix, _free)(a), NAME(gsl_matrix, _free)(b);
}
#undef NAME
