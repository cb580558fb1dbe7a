/* Seeded sparse training data in the layout that LIBSVM and LIBLINEAR share. C++ only. */
#ifndef FORKWISE_SAMPLES_H
#define FORKWISE_SAMPLES_H

#include <vector>

#include "workload.h"

template <typename Node> struct Samples {
  std::vector<std::vector<Node>> storage;
  std::vector<Node *> rows;
  std::vector<double> labels;

  /* Three overlapping classes; a row holds about one feature in `gap`. */
  Samples(Random *random, size_t count, int features, size_t gap) : storage(count) {
    for (std::vector<Node> &row : storage) {
      int label = static_cast<int>(below(random, 3));
      for (int index = 1; index <= features; index += 1 + static_cast<int>(below(random, 2 * gap - 1)))
        row.push_back({index, 0.5 * uniform(random) + (index % 3 == label ? 0.15 : 0.0)});
      row.push_back({-1, 0.0});
      rows.push_back(row.data());
      labels.push_back(label);
    }
  }
};

#endif
