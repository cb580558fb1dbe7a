/* Evaluates an inlining network from its flat weights, which compilers/export/inlining.py lays out. */
#ifndef FORKWISE_NETWORK_H
#define FORKWISE_NETWORK_H

#include <math.h>

enum { FORKWISE_FEED_FORWARD = 1, FORKWISE_GRAPH = 2 };
enum { FORKWISE_MAX_VALUES = 512, FORKWISE_MAX_NODES = 160, FORKWISE_MAX_HIDDEN = 32 };

static inline float forkwise_feed_forward(const float *at, const float *features) {
#pragma STDC FP_CONTRACT OFF
  float values[FORKWISE_MAX_VALUES];
  const int inputs = (int)at[0], all = inputs + (int)at[1];
  at += 2;
  for (int i = 0; i < inputs; i++, at += 3) {
    const float value = features[(int)at[0]];
    values[i] = (copysignf(log1pf(fabsf(value)), value) - at[1]) * at[2];
  }
  for (int i = inputs; i < all; i++) {
    float sum = *at++;
    for (int links = (int)*at++; links > 0; links--, at += 2)
      sum += values[(int)at[0]] * at[1];
    /* The last node is the output, and the others are rectified. */
    values[i] = sum > 0 || i == all - 1 ? sum : 0;
  }
  return values[all - 1];
}

/* `graph` has the numbers of nodes and of edges, each node's type, and each edge's source and target. */
static inline float forkwise_convolve(const float *at, const int *graph) {
#pragma STDC FP_CONTRACT OFF
  float scale[FORKWISE_MAX_NODES], hidden[FORKWISE_MAX_NODES][FORKWISE_MAX_HIDDEN];
  const int types = (int)at[0], width = (int)at[1], nodes = graph[0], edges = graph[1];
  const float *first = at + 2, *bias = first + types * width, *second = bias + width;
  const int *type = graph + 2, *ends = type + nodes;
  for (int node = 0; node < nodes; node++) {
    scale[node] = 1;
    for (int k = 0; k < width; k++)
      hidden[node][k] = bias[k];
  }
  for (int edge = 0; edge < edges; edge++)
    scale[ends[2 * edge + 1]] += ends[2 * edge] != ends[2 * edge + 1];
  for (int node = 0; node < nodes; node++)
    scale[node] = 1 / sqrtf(scale[node]);

  /* Each layer goes over the edges, and then over one loop at each node. */
  float sum = second[width];
  for (int layer = 0; layer < 2; layer++)
    for (int edge = 0; edge < edges + nodes; edge++) {
      const int from = edge < edges ? ends[2 * edge] : edge - edges, to = edge < edges ? ends[2 * edge + 1] : from;
      if ((edge < edges && from == to) || (layer == 1 && to != 0))
        continue;
      const float share = scale[from] * scale[to], *row = first + (type[from] < types ? type[from] : 0) * width;
      for (int k = 0; k < width; k++)
        if (layer == 0)
          hidden[to][k] += share * row[k];
        else if (hidden[from][k] > 0)
          sum += share * hidden[from][k] * second[k];
    }
  return sum;
}

/* The logit of inlining. */
static inline float forkwise_evaluate(const float *weights, const float *features, const int *graph) {
  return weights[0] == (float)FORKWISE_GRAPH ? forkwise_convolve(weights + 1, graph)
                                             : forkwise_feed_forward(weights + 1, features);
}

#endif
