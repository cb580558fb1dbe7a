package forkwise;

import com.oracle.graal.pointsto.BigBang;
import com.oracle.graal.pointsto.flow.AnalysisParsedGraph;
import com.oracle.graal.pointsto.meta.AnalysisMethod;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import jdk.graal.compiler.debug.DebugContext;
import jdk.graal.compiler.nodes.CallTargetNode;
import jdk.graal.compiler.nodes.EncodedGraph;
import jdk.graal.compiler.nodes.GraphDecoder;
import jdk.graal.compiler.nodes.StructuredGraph;
import jdk.graal.compiler.nodes.ValueNode;
import jdk.graal.compiler.nodes.graphbuilderconf.GraphBuilderContext;
import jdk.graal.compiler.nodes.java.AbstractNewObjectNode;
import jdk.graal.compiler.nodes.virtual.AllocatedObjectNode;

/** Describes the builder's calls. There is no profile, so the features that need one are 0. */
final class Callees {
    /** Graal's estimate of both the size and the cycles of a direct call. The builder offers no other. */
    private static final int DIRECT_CALL = 2;

    private record Summary(int nodes, int calls, boolean hasLoops) {}

    private final BigBang analysis;
    private final Map<AnalysisMethod, Summary> summaries = new ConcurrentHashMap<>();

    Callees(BigBang analysis) {
        this.analysis = analysis;
    }

    boolean hasCode(AnalysisMethod method) {
        return method.ensureGraphParsed(analysis).getEncodedGraph() != null;
    }

    int nodes(AnalysisMethod method) {
        return summary(method).nodes();
    }

    /** The caller is still being decoded, so only the arguments of the call are known, and not its users. */
    Call describe(GraphBuilderContext context, AnalysisMethod method, ValueNode[] arguments) {
        Summary summary = summary(method);
        int constant = 0;
        int fresh = 0;
        for (ValueNode argument : arguments) {
            constant += argument.isConstant() ? 1 : 0;
            fresh += argument instanceof AbstractNewObjectNode || argument instanceof AllocatedObjectNode ? 1 : 0;
        }
        Call call = new Call(List.of(), Arrays.asList(arguments), List.of(), () -> graph(method));
        call.set("estNodeSize", DIRECT_CALL);
        call.set("estNodeCycles", DIRECT_CALL);
        call.set("codeSize", method.getCodeSize());
        call.set("maxStackSize", method.getMaxStackSize());
        call.set("callee_nodes", summary.nodes());
        call.set("callee_calls", summary.calls());
        call.set("callee_has_loops", summary.hasLoops() ? 1 : 0);
        call.set("callee_is_constructor", method.isConstructor() ? 1 : 0);
        call.set("callee_is_in_jdk", method.getDeclaringClass().getJavaClass().getModule().isNamed() ? 1 : 0);
        call.set("depth", context.getDepth());
        call.set("constant_arguments", constant);
        call.set("new_arguments", fresh);
        call.set("caller_nodes", context.getGraph().getNodeCount());
        return call;
    }

    private Summary summary(AnalysisMethod method) {
        return summaries.computeIfAbsent(method, unused -> {
            StructuredGraph graph = graph(method);
            return new Summary(
                    graph.getNodeCount(), graph.getNodes().filter(CallTargetNode.class).count(), graph.hasLoops());
        });
    }

    private StructuredGraph graph(AnalysisMethod method) {
        EncodedGraph encoded = method.ensureGraphParsed(analysis).getEncodedGraph();
        StructuredGraph graph =
                new StructuredGraph.Builder(analysis.getOptions(), DebugContext.disabled(analysis.getOptions()))
                        .method(method)
                        .trackNodeSourcePosition(encoded.trackNodeSourcePosition())
                        .recordInlinedMethods(encoded.isRecordingInlinedMethods())
                        .build();
        new GraphDecoder(AnalysisParsedGraph.HOST_ARCHITECTURE, graph).decode(encoded);
        return graph;
    }
}
