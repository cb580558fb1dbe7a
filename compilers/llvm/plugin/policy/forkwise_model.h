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
};

#ifdef __cplusplus
extern "C" {
#endif
/* In the order in which they are asked; the list ends with a null heuristic. */
extern const struct forkwise_model forkwise_models[];
#ifdef __cplusplus
}
#endif

#endif
