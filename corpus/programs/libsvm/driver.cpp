// Trains kernel classifiers and regressors, and predicts with them.
#include "samples.h"
#include "svm.h"

int main(int argc, char **argv) {
  static const int kinds[][2] = {{C_SVC, RBF}, {NU_SVC, POLY}, {EPSILON_SVR, RBF}, {C_SVC, LINEAR}};
  Workload work = read_workload(argc, argv);
  Samples<svm_node> samples(&work.random, work.size, 48, 2);
  svm_problem problem = {static_cast<int>(work.size), samples.labels.data(), samples.rows.data()};
  svm_set_print_string_function([](const char *) {});
  uint64_t sum = 0;
  for (size_t round = 0; round < work.rounds; round++) {
    svm_parameter parameter = {};
    parameter.svm_type = kinds[round % COUNT(kinds)][0];
    parameter.kernel_type = kinds[round % COUNT(kinds)][1];
    parameter.degree = 3;
    parameter.gamma = parameter.nu = parameter.p = 0.3;
    parameter.C = 10;
    parameter.eps = 0.001;
    parameter.cache_size = 8;
    parameter.shrinking = 1;
    REQUIRE(svm_check_parameter(&problem, &parameter) == nullptr);
    svm_model *model = svm_train(&problem, &parameter);
    for (size_t row = 0; row < work.size; row += 4) {
      double prediction = svm_predict(model, samples.rows[row]);
      sum = fold_bytes(sum, &prediction, sizeof prediction);
    }
    svm_free_and_destroy_model(&model);
  }
  report("predictions", sum);
  return 0;
}
