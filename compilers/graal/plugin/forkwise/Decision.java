package forkwise;

import java.util.ArrayList;
import java.util.List;
import org.graalvm.compiler.core.common.GraalOptions;
import org.graalvm.compiler.graph.Node;
import org.graalvm.compiler.loop.phases.LoopPartialUnrollPhase;
import org.graalvm.compiler.loop.phases.LoopPeelingPhase;
import org.graalvm.compiler.loop.phases.LoopTransformations;
import org.graalvm.compiler.nodes.Invoke;
import org.graalvm.compiler.nodes.StructuredGraph;
import org.graalvm.compiler.nodes.debug.ControlFlowAnchorNode;
import org.graalvm.compiler.nodes.extended.ForeignCall;
import org.graalvm.compiler.nodes.loop.LoopEx;
import org.graalvm.compiler.phases.BasePhase;

/** A heuristic. Its actions are its name with a count, such as peel0 or unroll8. */
enum Decision {
    PEEL("peel", 0) {
        @Override
        List<Integer> counts(LoopEx loop) {
            return LoopPeelingPhase.canPeel(loop) && fits(loop, 1) ? List.of(0, 1) : List.of();
        }
    },
    UNROLL("unroll", 1) {
        @Override
        List<Integer> counts(LoopEx loop) {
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
    abstract List<Integer> counts(LoopEx loop);

    String action(int count) {
        return heuristic + count;
    }

    private static boolean fits(LoopEx loop, int copies) {
        StructuredGraph graph = loop.loopBegin().graph();
        int added = copies * loop.size();
        return added <= MAX_ADDED_NODES
                && added + graph.getNodeCount() <= GraalOptions.MaximumDesiredSize.getValue(graph.getOptions());
    }
}
