package forkwise;

/** Evaluates an inlining network from its flat weights, as forkwise_network.h does in C. */
final class Network {
    static final int MAX_NODES = 160;
    private static final int GRAPH = 2;

    private Network() {}

    static boolean takesGraph(float[] weights) {
        return weights[0] == GRAPH;
    }

    /** The logit of inlining. */
    static float evaluate(float[] weights, float[] features, int[] graph) {
        return takesGraph(weights) ? convolve(weights, graph) : feedForward(weights, features);
    }

    private static float feedForward(float[] weights, float[] features) {
        int inputs = (int) weights[1];
        float[] values = new float[inputs + (int) weights[2]];
        int at = 3;
        for (int index = 0; index < inputs; index++, at += 3) {
            float value = features[(int) weights[at]];
            float logarithm = Math.copySign((float) Math.log(1.0 + Math.abs(value)), value);
            values[index] = (logarithm - weights[at + 1]) * weights[at + 2];
        }
        for (int index = inputs; index < values.length; index++) {
            float sum = weights[at++];
            for (int links = (int) weights[at++]; links > 0; links--, at += 2) {
                sum += values[(int) weights[at]] * weights[at + 1];
            }
            values[index] = sum > 0 || index == values.length - 1 ? sum : 0;
        }
        return values[values.length - 1];
    }

    private static float convolve(float[] weights, int[] graph) {
        int types = (int) weights[1];
        int width = (int) weights[2];
        int bias = 3 + types * width;
        int second = bias + width;
        int nodes = graph[0];
        int edges = graph[1];
        int ends = 2 + nodes;
        int[] degree = new int[nodes];
        float[] hidden = new float[nodes * width];
        for (int edge = 0; edge < edges; edge++) {
            degree[graph[ends + 2 * edge + 1]] += graph[ends + 2 * edge] == graph[ends + 2 * edge + 1] ? 0 : 1;
        }
        for (int node = 0; node < nodes; node++) {
            System.arraycopy(weights, bias, hidden, node * width, width);
        }
        float sum = weights[second + width];
        for (int layer = 0; layer < 2; layer++) {
            for (int edge = 0; edge < edges + nodes; edge++) {
                int from = edge < edges ? graph[ends + 2 * edge] : edge - edges;
                int to = edge < edges ? graph[ends + 2 * edge + 1] : from;
                if ((edge < edges && from == to) || (layer == 1 && to != 0)) {
                    continue;
                }
                float share = (float) (1 / Math.sqrt((degree[from] + 1.0) * (degree[to] + 1.0)));
                int row = 3 + (graph[2 + from] < types ? graph[2 + from] : 0) * width;
                for (int k = 0; k < width; k++) {
                    if (layer == 0) {
                        hidden[to * width + k] += share * weights[row + k];
                    } else {
                        sum += share * Math.max(0, hidden[from * width + k]) * weights[second + k];
                    }
                }
            }
        }
        return sum;
    }
}
