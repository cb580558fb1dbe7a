package forkwise;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import jdk.graal.compiler.graph.Node;
import jdk.graal.compiler.nodeinfo.InputType;
import jdk.graal.compiler.nodes.AbstractBeginNode;
import jdk.graal.compiler.nodes.BeginNode;
import jdk.graal.compiler.nodes.FixedNode;
import jdk.graal.compiler.nodes.ParameterNode;
import jdk.graal.compiler.nodes.ProfileData.ProfileSource;
import jdk.graal.compiler.nodes.ProfileData.SwitchProbabilityData;
import jdk.graal.compiler.nodes.StructuredGraph;
import jdk.graal.compiler.nodes.extended.IntegerSwitchNode;
import org.graalvm.collections.EconomicMap;
import org.graalvm.collections.Equivalence;

/** Puts finished graphs under one switch. No optimisation runs afterwards, so nothing merges the copies again. */
final class Recombination {
    private Recombination() {}

    /** {@code target} is one of {@code forks}. */
    static void join(StructuredGraph target, List<StructuredGraph> forks, Counters counters) {
        int count = forks.size();
        if (count == 1) {
            return;
        }
        AbstractBeginNode own = detach(target);
        AbstractBeginNode[] entries = new AbstractBeginNode[count];
        int[] keys = new int[count - 1];
        int[] successors = new int[count];
        double[] chances = new double[count];
        for (int index = 0; index < count; index++) {
            entries[index] = forks.get(index) == target ? own : copyInto(target, forks.get(index));
            successors[index] = index;
        }
        Arrays.setAll(keys, index -> index);
        Arrays.fill(chances, 1.0 / count);
        DispatchNode choice = target.add(new DispatchNode(counters));
        target.start().setNext(choice);
        SwitchProbabilityData profile = SwitchProbabilityData.create(chances, ProfileSource.INJECTED);
        choice.setNext(target.add(new IntegerSwitchNode(choice, entries, keys, successors, profile)));
    }

    /** Hangs the graph's code, and all that was anchored at its start, on a node of its own. */
    private static AbstractBeginNode detach(StructuredGraph graph) {
        FixedNode first = graph.start().next();
        graph.start().setNext(null);
        BeginNode entry = graph.add(new BeginNode());
        entry.setNext(first);
        graph.start().replaceAtUsages(entry, InputType.Guard, InputType.Anchor);
        return entry;
    }

    private static AbstractBeginNode copyInto(StructuredGraph target, StructuredGraph fork) {
        AbstractBeginNode entry = detach(fork);
        EconomicMap<Node, Node> shared = EconomicMap.create(Equivalence.IDENTITY);
        shared.put(fork.start(), target.start());
        List<Node> nodes = new ArrayList<>();
        for (Node node : fork.getNodes()) {
            ParameterNode same =
                    node instanceof ParameterNode parameter ? target.getParameter(parameter.index()) : null;
            if (same != null) {
                shared.put(node, same);
            } else if (node != fork.start()) {
                nodes.add(node);
            }
        }
        target.recordAssumptions(fork);
        target.updateMethods(fork);
        target.maybeMarkUnsafeAccess(fork);
        return (AbstractBeginNode) target.addDuplicates(nodes, fork, nodes.size(), shared).get(entry);
    }
}
