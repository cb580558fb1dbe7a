// Trains linear classifiers on sparse data, with Newton and coordinate-descent solvers.
#include "linear.h"
#include "samples.h"

int main(int argc, char **argv) {
  static const int solvers[] = {L2R_LR, L2R_L2LOSS_SVC_DUAL, L1R_LR, L2R_L2LOSS_SVC, MCSVM_CS, L1R_L2LOSS_SVC};
  constexpr int features = 600;
  Workload work = read_workload(argc, argv);
  Samples<feature_node> samples(&work.random, work.size, features, 12);
  problem data = {static_cast<int>(work.size), features, samples.labels.data(), samples.rows.data(), -1};
  set_print_string_function([](const char *) {});
  uint64_t sum = 0;
  for (size_t round = 0; round < work.rounds; round++) {
    parameter settings = {};
    settings.solver_type = solvers[round % COUNT(solvers)];
    settings.eps = 0.01;
    settings.C = 0.3;
    settings.regularize_bias = 1;
    REQUIRE(check_parameter(&data, &settings) == nullptr);
    model *trained = train(&data, &settings);
    sum = fold_bytes(sum, trained->w, features * sizeof *trained->w);
    for (feature_node *row : samples.rows)
      sum = fold(sum, static_cast<uint64_t>(predict(trained, row)));
    free_and_destroy_model(&trained);
  }
  report("models", sum);
  return 0;
}
