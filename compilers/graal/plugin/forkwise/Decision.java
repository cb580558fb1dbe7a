package forkwise;

import java.util.ArrayList;
import java.util.List;
import jdk.graal.compiler.core.common.GraalOptions;
import jdk.graal.compiler.graph.Node;
import jdk.graal.compiler.loop.phases.LoopPartialUnrollPhase;
import jdk.graal.compiler.loop.phases.LoopPeelingPhase;
import jdk.graal.compiler.loop.phases.LoopTransformations;
import jdk.graal.compiler.nodes.Invoke;
import jdk.graal.compiler.nodes.StructuredGraph;
import jdk.graal.compiler.nodes.debug.ControlFlowAnchorNode;
import jdk.graal.compiler.nodes.extended.ForeignCall;
import jdk.graal.compiler.nodes.loop.Loop;
import jdk.graal.compiler.phases.BasePhase;

/** A heuristic. Its actions are its name with a count, such as peel0 or unroll8. */
enum Decision {
    PEEL("peel", 0) {
        @Override
        List<Integer> counts(Loop loop) {
            return LoopPeelingPhase.canPeel(loop) && fits(loop, 1) ? List.of(0, 1) : List.of();
        }
    },
    UNROLL("unroll", 1) {
        @Override
        List<Integer> counts(Loop loop) {
            List<Integer> counts = new ArrayList<>();
            if (!loop.loopBegin().isSimpleLoop() || !LoopTransformations.isUnrollableLoop(loop)) {
                return counts;
            }
            for (Node node : loop.inside().nodes()) {
                if (node instanceof ControlFlowAnchorNode || node instanceof Invoke || node instanceof ForeignCall) {
                    return counts;
                }
            }
            // With more copies than iterations, the unrolled loop would hardly ever run.
            for (int count = 1; count <= MAX_COPIES && count <= loop.localLoopFrequency() && fits(loop, count);
                    count *= 2) {
                counts.add(count);
            }
            return counts;
        }
    };

    private static final int MAX_COPIES = 32;
    private static final int MAX_ADDED_NODES = 1200;

    final String heuristic;
    /** The count that leaves a loop as it is. */
    final int nothing;

    Decision(String heuristic, int nothing) {
        this.heuristic = heuristic;
        this.nothing = nothing;
    }

    static Decision madeBy(BasePhase<?> phase) {
        return phase instanceof LoopPeelingPhase ? PEEL : phase instanceof LoopPartialUnrollPhase ? UNROLL : null;
    }

    /** The counts that are legal for this loop, and within the limits of size. */
    abstract List<Integer> counts(Loop loop);

    String action(int count) {
        return heuristic + count;
    }

    private static boolean fits(Loop loop, int copies) {
        StructuredGraph graph = loop.loopBegin().graph();
        int added = copies * loop.size();
        return added <= MAX_ADDED_NODES
                && added + graph.getNodeCount() <= GraalOptions.MaximumDesiredSize.getValue(graph.getOptions());
    }
}
