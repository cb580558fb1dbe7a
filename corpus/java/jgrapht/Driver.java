import common.Data;
import java.util.SplittableRandom;
import org.jgrapht.Graph;
import org.jgrapht.alg.color.SaturationDegreeColoring;
import org.jgrapht.alg.connectivity.BiconnectivityInspector;
import org.jgrapht.alg.flow.DinicMFImpl;
import org.jgrapht.alg.matching.SparseEdmondsMaximumCardinalityMatching;
import org.jgrapht.alg.scoring.Coreness;
import org.jgrapht.alg.scoring.PageRank;
import org.jgrapht.alg.shortestpath.BellmanFordShortestPath;
import org.jgrapht.alg.shortestpath.DijkstraShortestPath;
import org.jgrapht.alg.spanning.KruskalMinimumSpanningTree;
import org.jgrapht.alg.spanning.PrimMinimumSpanningTree;
import org.jgrapht.graph.SimpleWeightedGraph;

public class Driver {
    public static void main(String[] words) {
        SplittableRandom random = Data.random(words[0]);
        int size = Integer.parseInt(words[1]);
        for (int round = 0; round < 3; round++) {
            Graph<Integer, Integer> graph = graph(random, size);
            System.out.println(new DijkstraShortestPath<>(graph).getPaths(0).getWeight(size / 2) + " "
                    + new BellmanFordShortestPath<>(graph).getPathWeight(1, size - 1) + " "
                    + new KruskalMinimumSpanningTree<>(graph).getSpanningTree().getWeight() + " "
                    + new PrimMinimumSpanningTree<>(graph).getSpanningTree().getWeight() + " "
                    + new DinicMFImpl<>(graph).getMaximumFlowValue(0, size / 3) + " "
                    + new SparseEdmondsMaximumCardinalityMatching<>(graph).getMatching().getEdges().size() + " "
                    + new SaturationDegreeColoring<>(graph).getColoring().getNumberColors() + " "
                    + new BiconnectivityInspector<>(graph).getBridges().size() + " "
                    + new Coreness<>(graph).getDegeneracy() + " " + new PageRank<>(graph).getVertexScore(5));
        }
    }

    /** Edges are numbers, so that no order depends on identity hash codes. */
    private static Graph<Integer, Integer> graph(SplittableRandom random, int size) {
        Graph<Integer, Integer> graph = new SimpleWeightedGraph<>(Integer.class);
        for (int vertex = 0; vertex < size; vertex++) {
            graph.addVertex(vertex);
            for (int edge = 4 * vertex; vertex > 0 && edge < 4 * vertex + 4; edge++) {
                if (graph.addEdge(vertex, random.nextInt(vertex), edge)) {
                    graph.setEdgeWeight(edge, 1 + random.nextInt(100));
                }
            }
        }
        return graph;
    }
}
