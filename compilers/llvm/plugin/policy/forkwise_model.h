/* What the generated C gives the policy plugin. */
#ifndef FORKWISE_MODEL_H
#define FORKWISE_MODEL_H

struct forkwise_model {
  const char *heuristic;
  /* Writes one score for each action. */
  void (*predict)(const float *features, float *scores);
  const char *const *actions;
  int action_count;
  /* The model abstains unless its best score is above this. */
  float threshold;
  /* What a byte of code takes from a score. */
  float price_of_byte;
};

/* Each part writes one number, and is null if the policy lacks it. learning/heuristics/branch.py explains the rest. */
struct forkwise_branch_model {
  void (*chance)(const float *features, float *logit);
  void (*trips)(const float *features, float *logarithm);
  void (*hot)(const float *features, float *logit);
  float least_confidence, most_confidence, least_trips, hot_chance;
};

#ifdef __cplusplus
extern "C" {
#endif
/* In the order in which they are asked; the list ends with a null heuristic. */
extern const struct forkwise_model forkwise_models[];
extern const struct forkwise_branch_model forkwise_branches;
#ifdef __cplusplus
}
#endif

#endif
