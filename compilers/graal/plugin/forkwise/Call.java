package forkwise;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import jdk.graal.compiler.graph.Node;
import jdk.graal.compiler.nodes.CallTargetNode;
import jdk.graal.compiler.nodes.Invoke;
import jdk.graal.compiler.nodes.ParameterNode;
import jdk.graal.compiler.nodes.ReturnNode;
import jdk.graal.compiler.nodes.StructuredGraph;
import jdk.graal.compiler.nodes.ValueNode;
import jdk.graal.compiler.nodes.VirtualState;

/** A call as a network sees it. compilers/graal/calls.py names its features and the types of its nodes. */
final class Call {
    static final List<String> FEATURES;
    private static final Map<String, Integer> TYPES = new HashMap<>();
    private static final Map<String, Integer> COLUMNS = new HashMap<>();
    private static final int MAX_NEIGHBOURS = 24;

    static {
        try (InputStream names = Call.class.getResourceAsStream("calls.txt")) {
            String[] lines = new String(names.readAllBytes(), StandardCharsets.UTF_8).split("\n");
            FEATURES = List.of(lines[0].split(" "));
            for (String name : FEATURES) {
                COLUMNS.put(name, COLUMNS.size());
            }
            for (String name : lines[1].split(" ")) {
                TYPES.put(name, TYPES.size());
            }
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    private final List<Node> around;
    private final List<ValueNode> arguments;
    private final Iterable<Node> users;
    private final Supplier<StructuredGraph> callee;
    private final float[] features = new float[FEATURES.size()];
    private final Map<Node, Integer> nodes = new IdentityHashMap<>();
    private final List<Integer> types = new ArrayList<>();
    private final List<Integer> ends = new ArrayList<>();

    /** {@code around} are the nodes before and after it in the control flow. */
    Call(List<Node> around, List<ValueNode> arguments, Iterable<Node> users, Supplier<StructuredGraph> callee) {
        this.around = around;
        this.arguments = arguments;
        this.users = users;
        this.callee = callee;
    }

    static Call of(Invoke invoke, StructuredGraph callee) {
        List<Node> around = Arrays.asList(invoke.predecessor(), invoke.next());
        return new Call(around, invoke.callTarget().arguments(), invoke.asNode().usages(), () -> callee);
    }

    void set(String feature, double value) {
        features[COLUMNS.get(feature)] = (float) Math.min(value, 1e9);
    }

    float[] features() {
        return features;
    }

    /** The call's neighbours merged with the start of the callee, as {@link Network} takes it. */
    int[] graph() {
        if (types.isEmpty()) {
            merge();
        }
        int[] graph = new int[2 + types.size() + ends.size()];
        graph[0] = types.size();
        graph[1] = ends.size() / 2;
        for (int index = 2; index < graph.length; index++) {
            graph[index] = index - 2 < types.size() ? types.get(index - 2) : ends.get(index - 2 - types.size());
        }
        return graph;
    }

    private void merge() {
        types.add(TYPES.get("site"));
        for (Node neighbour : around) {
            add(neighbour, MAX_NEIGHBOURS);
        }
        for (Node argument : arguments) {
            add(argument, MAX_NEIGHBOURS);
        }
        for (Node user : users) {
            add(user, MAX_NEIGHBOURS);
        }
        List<Node> inner = new ArrayList<>();
        for (Node node : callee.get().getNodes()) {
            if (!(node instanceof ParameterNode) && add(node, Network.MAX_NODES)) {
                inner.add(node);
            }
        }
        // A parameter is the call's argument, and what is returned goes to the call's users.
        for (Node node : inner) {
            link(node.predecessor(), node);
            for (Node input : node.inputs()) {
                link(input instanceof ParameterNode p ? arguments.get(p.index()) : input, node);
            }
            if (node instanceof ReturnNode) {
                for (Node user : users) {
                    link(node, user);
                }
            }
        }
    }

    /** Two layers see only two edges far, so every node also has an edge to the call. */
    private boolean add(Node node, int limit) {
        if (node == null || node instanceof VirtualState || node instanceof CallTargetNode || types.size() >= limit
                || nodes.putIfAbsent(node, types.size()) != null) {
            return false;
        }
        ends.addAll(List.of(types.size(), 0));
        types.add(TYPES.getOrDefault(node.getClass().getSimpleName(), 0));
        return true;
    }

    private void link(Node from, Node to) {
        if (nodes.containsKey(from) && nodes.containsKey(to)) {
            ends.addAll(List.of(nodes.get(from), nodes.get(to)));
        }
    }
}
