package forkwise;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import jdk.graal.compiler.core.common.type.AbstractPointerStamp;
import jdk.graal.compiler.core.common.type.FloatStamp;
import jdk.graal.compiler.core.common.type.IntegerStamp;
import jdk.graal.compiler.core.common.type.Stamp;
import jdk.graal.compiler.graph.Node;
import jdk.graal.compiler.graph.NodeBitMap;
import jdk.graal.compiler.graph.Position;
import jdk.graal.compiler.nodeinfo.InputType;
import jdk.graal.compiler.nodes.ControlSplitNode;
import jdk.graal.compiler.nodes.FieldLocationIdentity;
import jdk.graal.compiler.nodes.FixedNode;
import jdk.graal.compiler.nodes.Invoke;
import jdk.graal.compiler.nodes.LoopBeginNode;
import jdk.graal.compiler.nodes.NodeView;
import jdk.graal.compiler.nodes.PhiNode;
import jdk.graal.compiler.nodes.ProfileData.ProfileSource;
import jdk.graal.compiler.nodes.StructuredGraph;
import jdk.graal.compiler.nodes.ValueNode;
import jdk.graal.compiler.nodes.ValuePhiNode;
import jdk.graal.compiler.nodes.calc.FloatingNode;
import jdk.graal.compiler.nodes.cfg.ControlFlowGraph;
import jdk.graal.compiler.nodes.cfg.HIRBlock;
import jdk.graal.compiler.nodes.java.AccessFieldNode;
import jdk.graal.compiler.nodes.loop.CountedLoopInfo;
import jdk.graal.compiler.nodes.loop.DefaultLoopPolicies;
import jdk.graal.compiler.nodes.loop.InductionVariable;
import jdk.graal.compiler.nodes.loop.Loop;
import jdk.graal.compiler.nodes.loop.LoopsData;
import jdk.graal.compiler.nodes.memory.MemoryAccess;
import jdk.graal.compiler.nodes.memory.OrderedMemoryAccess;
import jdk.graal.compiler.nodes.spi.CoreProviders;

/** Computes the features that compilers/graal/features.py lists and explains, for training and prediction alike. */
final class Features {
    private static final Map<String, Integer> INDEX = readNames();
    // Putting these names together for each node would show in the compile time.
    private static final ClassValue<Integer> GRAPH_TYPES = typeIndices("graph_");
    private static final ClassValue<Integer> LOOP_TYPES = typeIndices("loop_");
    private static final int[] EDGES_INTO = edgeIndices("_into");
    private static final int[] EDGES_IN = edgeIndices("_in");
    private static final int[] EDGES_OUT = edgeIndices("_out");
    private static final int MAX_CHAIN = 200;
    // Profiled frequencies multiply along a nest.
    private static final double LARGEST = 1e12;

    private final float[] values;

    private Features(float[] values) {
        this.values = values;
    }

    static int indexOf(String name) {
        Integer index = INDEX.get(name);
        if (index == null) {
            throw new IllegalArgumentException("there is no feature called " + name);
        }
        return index;
    }

    static Features ofMethod(LoopsData loops) {
        Features x = new Features(new float[INDEX.size()]);
        StructuredGraph graph = loops.getCFG().graph;
        x.add("graph_size", graph.getNodeCount());
        x.add("graph_loops", loops.loops().size());
        x.add("graph_is_osr", graph.isOSR());
        int depth = 0;
        for (Loop loop : loops.loops()) {
            depth = Math.max(depth, loop.getCFGLoop().getDepth());
        }
        x.add("graph_max_depth", depth);
        for (Node node : graph.getNodes()) {
            x.add("graph_branches", node instanceof ControlSplitNode);
            x.values[GRAPH_TYPES.get(node.getClass())]++;
        }
        return x;
    }

    float[] withLoop(Loop loop, CoreProviders providers) {
        Features x = new Features(values.clone());
        x.describeShape(loop);
        x.describeExecution(loop);
        x.describeNodes(loop);
        x.describeRecurrences(loop);
        x.describeOwnChoice(loop, providers);
        return x.values;
    }

    private void describeShape(Loop loop) {
        add("size", loop.size());
        add("blocks", loop.getCFGLoop().getBlocks().size());
        add("depth", loop.getCFGLoop().getDepth());
        add("is_nested", loop.getCFGLoop().getDepth() > 1);
        add("children", loop.getCFGLoop().getChildren().size());
        add("back_edges", loop.loopBegin().getLoopEndCount());
        add("exits", loop.loopBegin().loopExits().count());
        add("peelings", loop.loopBegin().peelings());
        add("has_parent", loop.parent() != null);
        add("parent_size", loop.parent() == null ? 0 : loop.parent().size());
    }

    private void describeExecution(Loop loop) {
        ControlFlowGraph cfg = loop.loopsData().getCFG();
        double frequency = loop.localLoopFrequency();
        double inLoop = 0;
        double inMethod = 0;
        for (HIRBlock block : cfg.getBlocks()) {
            inMethod += block.getRelativeFrequency();
        }
        for (HIRBlock block : loop.getCFGLoop().getBlocks()) {
            inLoop += block.getRelativeFrequency();
        }
        add("frequency", frequency);
        add("frequency_is_profiled", ProfileSource.isTrusted(loop.localFrequencySource()));
        add("entry_frequency", cfg.blockFor(loop.loopBegin().forwardEnd()).getRelativeFrequency());
        add("share_of_method", inLoop / inMethod);
        // The header runs once more than the body, and the first iteration runs in front of the unrolled loop.
        long trips = Math.max(1, Math.round(frequency) - 1);
        for (int copies = 2; copies <= 32; copies *= 2) {
            add("left_over_" + copies, (double) ((trips - 1) % copies + 1) / trips);
        }
        add("is_counted", loop.isCounted());
        if (loop.isCounted()) {
            CountedLoopInfo counted = loop.counted();
            InductionVariable counter = counted.getLimitCheckedIV();
            add("has_exact_trip_count", counted.isExactTripCount());
            add("has_max_trip_count", counted.isConstantMaxTripCount());
            add("max_trip_count", counted.isConstantMaxTripCount() ? counted.constantMaxTripCount().asLong() : 0);
            add("can_overflow", !counted.counterNeverOverflows());
            add("stride", counter.isConstantStride() ? counter.constantStride() : 0);
        }
    }

    private void describeNodes(Loop loop) {
        NodeBitMap inside = loop.whole().nodes();
        for (Node node : inside) {
            values[LOOP_TYPES.get(node.getClass())]++;
            add("fixed_nodes", node instanceof FixedNode);
            add("floating_nodes", node instanceof FloatingNode);
            add("calls", node instanceof Invoke);
            add("cycles", node.estimatedNodeCycles().value);
            if (node instanceof ValueNode value) {
                Stamp stamp = value.stamp(NodeView.DEFAULT);
                add("object_stamps", stamp instanceof AbstractPointerStamp);
                add("int_stamps", stamp instanceof IntegerStamp);
                add("float_stamps", stamp instanceof FloatStamp);
            }
            describeFieldAccess(node);
            for (Position position : node.inputPositions()) {
                Node input = position.get(node);
                if (input != null) {
                    values[(loop.isOutsideLoop(input) ? EDGES_INTO : EDGES_IN)[position.getInputType().ordinal()]]++;
                }
            }
            for (Node usage : node.usages()) {
                if (loop.isOutsideLoop(usage)) {
                    for (Position position : usage.inputPositions()) {
                        if (position.get(usage) == node) {
                            values[EDGES_OUT[position.getInputType().ordinal()]]++;
                        }
                    }
                }
            }
        }
    }

    private void describeFieldAccess(Node node) {
        add("volatile_accesses", node instanceof OrderedMemoryAccess access && access.ordersMemoryAccesses());
        if (node instanceof AccessFieldNode access) {
            add("static_accesses", access.isStatic());
        } else if (node instanceof MemoryAccess access
                && access.getLocationIdentity() instanceof FieldLocationIdentity field) {
            add("static_accesses", field.getField().isStatic());
        }
    }

    /** A long chain from one iteration to the next hides the loop's overhead, so that unrolling gains nothing. */
    private void describeRecurrences(Loop loop) {
        LoopBeginNode header = loop.loopBegin();
        int longest = 0;
        boolean onlyCounters = true;
        for (ValuePhiNode phi : header.valuePhis()) {
            add("carried_values", 1);
            if (!loop.getInductionVariables().containsKey(phi)) {
                onlyCounters = false;
                add("recurrences", 1);
                add("float_recurrences", phi.stamp(NodeView.DEFAULT) instanceof FloatStamp);
                longest = Math.max(longest, chain(phi.valueAt(1), phi, loop, new IdentityHashMap<>(), 0));
            }
        }
        add("recurrence_cycles", longest);
        add("is_vectorisable",
                onlyCounters && loop.isCounted() && loop.getCFGLoop().getBlocks().size() < 3
                        && values[indexOf("calls")] == 0);
    }

    /** The cycles on the longest way from the phi to this node, or -1 if there is none. */
    private static int chain(Node node, PhiNode phi, Loop loop, Map<Node, Integer> known, int depth) {
        if (node == phi) {
            return 0;
        }
        boolean isCarried = node instanceof PhiNode other && other.isLoopPhi();
        if (depth > MAX_CHAIN || isCarried || loop.isOutsideLoop(node)) {
            return -1;
        }
        if (!known.containsKey(node)) {
            int longest = -1;
            known.put(node, longest);
            for (Position position : node.inputPositions()) {
                InputType type = position.getInputType();
                if (position.get(node) != null
                        && (type == InputType.Value || type == InputType.Condition || type == InputType.Association)) {
                    longest = Math.max(longest, chain(position.get(node), phi, loop, known, depth + 1));
                }
            }
            known.put(node, longest < 0 ? -1 : longest + node.estimatedNodeCycles().value);
        }
        return known.get(node);
    }

    /**
     * Gains are measured against Graal's own choice. Its unroll factor is known only afterwards, so it is estimated.
     */
    private void describeOwnChoice(Loop loop, CoreProviders providers) {
        add("own_peel", new DefaultLoopPolicies().shouldPeel(loop, loop.loopsData().getCFG(), providers, 0));
        StructuredGraph graph = loop.loopBegin().graph();
        int maxNodes = DefaultLoopPolicies.Options.ExactPartialUnrollMaxNodes.getValue(graph.getOptions());
        int maxCopies = DefaultLoopPolicies.Options.UnrollMaxIterations.getValue(graph.getOptions());
        int size = Math.max(1, loop.size() - 1 - loop.loopBegin().phis().count());
        double frequency = loop.localLoopFrequency();
        int copies = 1;
        while (frequency >= 5 && 2 * copies <= Math.min(maxCopies, frequency) && 2 * copies * size <= maxNodes) {
            copies *= 2;
        }
        add("own_unroll", copies);
    }

    private static ClassValue<Integer> typeIndices(String prefix) {
        return new ClassValue<>() {
            @Override
            protected Integer computeValue(Class<?> type) {
                String name = type.getSimpleName();
                String kind = name.endsWith("Node") ? name.substring(0, name.length() - "Node".length()) : name;
                return INDEX.getOrDefault(prefix + kind, indexOf(prefix + "other"));
            }
        };
    }

    private static int[] edgeIndices(String direction) {
        int[] indices = new int[InputType.values().length];
        for (InputType type : InputType.values()) {
            indices[type.ordinal()] =
                    INDEX.getOrDefault("edges_" + type.name() + direction, indexOf("edges_other" + direction));
        }
        return indices;
    }

    private void add(String name, boolean holds) {
        if (holds) {
            add(name, 1);
        }
    }

    private void add(String name, double amount) {
        values[indexOf(name)] += Double.isNaN(amount) ? 0 : (float) Math.max(-LARGEST, Math.min(amount, LARGEST));
    }

    private static Map<String, Integer> readNames() {
        try (InputStream file = Features.class.getResourceAsStream("features.txt")) {
            Map<String, Integer> index = new HashMap<>();
            for (String name : new String(file.readAllBytes(), StandardCharsets.UTF_8).split("\n")) {
                index.put(name, index.size());
            }
            return index;
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
