package forkwise;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import jdk.graal.compiler.core.common.GraalOptions;
import jdk.graal.compiler.nodes.Invoke;
import jdk.graal.compiler.nodes.StructuredGraph;
import jdk.graal.compiler.nodes.ValueNode;
import jdk.graal.compiler.nodes.java.AbstractNewObjectNode;
import jdk.graal.compiler.nodes.spi.Replacements;
import jdk.graal.compiler.phases.common.inlining.info.InlineInfo;
import jdk.graal.compiler.phases.common.inlining.info.elem.InlineableGraph;
import jdk.graal.compiler.phases.common.inlining.policy.GreedyInliningPolicy;
import jdk.graal.compiler.phases.common.inlining.walker.MethodInvocation;
import jdk.vm.ci.meta.ResolvedJavaMethod;

/** Asks a network, here or over REST, about each call. Graal offers none that is native or must never be inlined. */
final class Inlining extends GreedyInliningPolicy {
    /** Graal asks again after each step that it takes inside a callee. The network is asked first and last. */
    private final Set<MethodInvocation> beingExplored = Collections.newSetFromMap(new IdentityHashMap<>());

    /** Of the compiled method and all callees that were entered. A nested call sees only its own caller's graph. */
    private int nodesRead;

    Inlining() {
        super(null);
    }

    /** Calling it makes a bad setting stop the JVM as it starts. */
    static void check() {
        if (Adviser.IS_ON && Settings.FORK) {
            throw new IllegalStateException("error: Forkwise cannot fork with an inlining policy of its own");
        }
    }

    @Override
    public Decision isWorthInlining(
            Replacements replacements, MethodInvocation invocation, InlineInfo info, int depth, boolean isExplored) {
        Decision own = super.isWorthInlining(replacements, invocation, info, depth, isExplored);
        if (info.shouldInline() || info.numberOfMethods() != 1 || hasSubstitution(replacements, info)
                || !(info.inlineableElementAt(0) instanceof InlineableGraph callee)) {
            return own;
        }
        if (!isExplored && !beingExplored.add(invocation)) {
            return Adviser.HAS_NETWORK ? Decision.YES : own;
        }
        nodesRead = nodesRead == 0 ? info.graph().getNodeCount() : nodesRead;
        long started = System.nanoTime();
        Call call = describe(invocation, callee.getGraph(), own.shouldInline());
        call.set("depth", depth);
        call.set("is_explored", isExplored ? 1 : 0);
        if ("log".equals(Settings.CALLS)) {
            Log.call(call);
        }
        boolean wanted = Adviser.ask(call, own.shouldInline());
        Adviser.count(wanted, started);
        if (!wanted) {
            return Decision.NO;
        }
        int before = isExplored ? info.graph().getNodeCount() : nodesRead;
        if (!own.shouldInline() && before + callee.getNodeCount() >= Adviser.MAX_NODES) {
            Adviser.GUARDED.incrementAndGet();
            return Decision.NO;
        }
        nodesRead += isExplored ? 0 : callee.getNodeCount();
        return Decision.YES;
    }

    private Call describe(MethodInvocation invocation, StructuredGraph callee, boolean own) {
        InlineInfo info = invocation.callee();
        Invoke invoke = info.invoke();
        ResolvedJavaMethod method = info.methodAt(0);
        int nodes = info.determineNodeCount();
        int trivial = GraalOptions.TrivialInliningSize.getValue(callee.getOptions());
        double limit =
                computeMaximumSize(invocation.relevance(), GraalOptions.MaximumInliningSize.getValue(callee.getOptions()));
        double lead = Math.log((Math.max(limit, trivial) + trivial) / (nodes + trivial + 1));
        int constant = 0;
        int fresh = 0;
        for (ValueNode argument : invoke.callTarget().arguments()) {
            constant += argument.isConstant() ? 1 : 0;
            fresh += argument instanceof AbstractNewObjectNode ? 1 : 0;
        }
        Call call = Call.of(invoke, callee);
        call.set("estNodeSize", invoke.asNode().estimatedNodeSize().value);
        call.set("estNodeCycles", invoke.asNode().estimatedNodeCycles().value);
        call.set("codeSize", method.getCodeSize());
        call.set("maxStackSize", method.getMaxStackSize());
        call.set("advice", (own ? 1 : -1) * (Math.abs(lead) + 0.005));
        call.set("callee_nodes", nodes);
        call.set("callee_compiled_nodes", previousLowLevelGraphSize(info));
        call.set("callee_calls", determineInvokeProbability(info));
        call.set("callee_has_loops", callee.hasLoops() ? 1 : 0);
        call.set("callee_is_constructor", method.isConstructor() ? 1 : 0);
        call.set("callee_is_in_jdk", Log.isInJdk(method) ? 1 : 0);
        call.set("frequency", 8 * invocation.probability());
        call.set("relevance", 8 * invocation.relevance());
        call.set("constant_arguments", constant);
        call.set("new_arguments", fresh);
        call.set("caller_nodes", info.graph().getNodeCount());
        return call;
    }
}
