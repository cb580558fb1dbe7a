package forkwise;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import jdk.graal.compiler.graph.Graph;
import jdk.graal.compiler.graph.Node;
import jdk.graal.compiler.nodes.LoopBeginNode;
import jdk.graal.compiler.nodes.StructuredGraph;
import jdk.graal.compiler.nodes.cfg.ControlFlowGraph;
import jdk.graal.compiler.nodes.loop.DefaultLoopPolicies;
import jdk.graal.compiler.nodes.loop.Loop;
import jdk.graal.compiler.nodes.spi.CoreProviders;
import jdk.graal.compiler.phases.BasePhase;

/** What one run of a loop phase is to do to some loops, and what it did to all. A count is of peelings or of copies. */
final class Choices {
    private static final ThreadLocal<Choices> ACTIVE = new ThreadLocal<>();

    private record Split(Node original, Graph.Mark before) {}

    private final Map<Node, Integer> requested = new IdentityHashMap<>();
    private final Map<Node, Integer> applied = new IdentityHashMap<>();
    private final List<Split> splits = new ArrayList<>();

    void request(Node header, int count) {
        requested.put(header, count);
    }

    int applied(Node header, Decision decision) {
        return applied.getOrDefault(header, decision.nothing);
    }

    <C> void apply(BasePhase<? super C> phase, StructuredGraph graph, C context) {
        ACTIVE.set(this);
        try {
            phase.apply(graph, context);
        } finally {
            ACTIVE.remove();
        }
    }

    /** Graal splits a loop in three, and then unrolls the copy in the middle. */
    private Node originalOf(LoopBeginNode header) {
        for (int index = splits.size() - 1; index >= 0 && header.isMainLoop(); index--) {
            if (header.graph().isNew(splits.get(index).before(), header)) {
                return splits.get(index).original();
            }
        }
        return header;
    }

    /** Graal's own policies, except for the loops that have a request. */
    static final class Policies extends DefaultLoopPolicies {
        @Override
        public boolean shouldPeel(Loop loop, ControlFlowGraph cfg, CoreProviders providers, int done) {
            Choices choices = ACTIVE.get();
            Integer count = choices == null ? null : choices.requested.get(loop.loopBegin());
            boolean peels = count == null ? super.shouldPeel(loop, cfg, providers, done) : done < count;
            if (peels && choices != null) {
                choices.applied.put(loop.loopBegin(), done + 1);
            }
            return peels;
        }

        @Override
        public boolean shouldPartiallyUnroll(Loop loop, CoreProviders providers) {
            Choices choices = ACTIVE.get();
            if (choices == null) {
                return super.shouldPartiallyUnroll(loop, providers);
            }
            LoopBeginNode header = loop.loopBegin();
            Node original = choices.originalOf(header);
            Integer count = choices.requested.get(original);
            boolean unrolls =
                    count == null ? super.shouldPartiallyUnroll(loop, providers) : header.getUnrollFactor() < count;
            if (unrolls && header.isSimpleLoop()) {
                choices.splits.add(new Split(header, header.graph().getMark()));
            } else if (unrolls) {
                choices.applied.put(original, 2 * header.getUnrollFactor());
            }
            return unrolls;
        }
    }
}
