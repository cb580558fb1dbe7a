package forkwise;

import com.oracle.graal.pointsto.BigBang;
import com.oracle.graal.pointsto.meta.AnalysisMetaAccess;
import com.oracle.graal.pointsto.meta.AnalysisMethod;
import com.oracle.svm.hosted.SVMHost;
import com.oracle.svm.hosted.code.FactoryMethodSupport;
import com.oracle.svm.hosted.phases.InlineBeforeAnalysisPolicyImpl;
import com.oracle.svm.hosted.phases.InlineBeforeAnalysisPolicyUtils;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import jdk.graal.compiler.graph.Node;
import jdk.graal.compiler.nodes.CallTargetNode;
import jdk.graal.compiler.nodes.ValueNode;
import jdk.graal.compiler.nodes.graphbuilderconf.GraphBuilderContext;
import jdk.graal.compiler.nodes.spi.CoreProviders;
import jdk.graal.compiler.nodes.type.StampTool;
import jdk.vm.ci.meta.ResolvedJavaType;

/**
 * Decides inlining before the points-to analysis. The builder's own heuristic is to try each call, and to give up if
 * more than a node remains of the callee. So its advice is not known in advance, and a network is asked for both cases:
 * the call is inlined whole if it wants that against the builder's advice, and else tried if it would follow it.
 */
final class BeforeAnalysis extends InlineBeforeAnalysisPolicyImpl {
    /** One in so many calls is logged. */
    private static final int LOGGED_EVERY = 16;
    /** The builder's run-time system, and code that must fold to constants for the image to be right. */
    private static final List<String> LEFT_ALONE = List.of("Lcom/oracle/svm/", "Ljdk/graal/", "Lorg/graalvm/",
            "Ljdk/vm/", "Ljava/lang/invoke/", "Lsun/invoke/", "Ljdk/internal/misc/", "Ljdk/internal/foreign/",
            "Ljava/lang/foreign/");

    private static final List<String> REFLECTIVE =
            List.of("Ljava/lang/String;", "Ljava/lang/Class", "Ljava/lang/reflect/", "Ljava/lang/invoke/");

    private enum Kind { NEEDED, TRIED, WHOLE }

    private record Answer(Kind kind, int entered, String features, String graph) {}

    private final InlineBeforeAnalysisPolicyUtils builder;
    private final Callees callees;
    /** From {@link #shouldInlineInvoke} to the {@link #openCalleeScope} that follows it. */
    private final ThreadLocal<Answer> answer = new ThreadLocal<>();
    private final Queue<Scope> logged = new ConcurrentLinkedQueue<>();

    BeforeAnalysis(SVMHost host, BigBang analysis) {
        this(host, analysis, new InlineBeforeAnalysisPolicyUtils());
    }

    private BeforeAnalysis(SVMHost host, BigBang analysis, InlineBeforeAnalysisPolicyUtils builder) {
        super(host, builder);
        this.builder = builder;
        callees = new Callees(analysis);
    }

    /** Some calls, each with what the builder's heuristic did. */
    List<String> logged() {
        return logged.stream()
                .map(s -> "call\t" + (s.gaveUp ? 0 : 1) + "\t" + s.how.features() + "\t" + s.how.graph())
                .sorted()
                .toList();
    }

    @Override
    protected boolean shouldInlineInvoke(
            GraphBuilderContext context, AbstractPolicyScope outer, AnalysisMethod method, ValueNode[] arguments) {
        Scope scope = (Scope) outer;
        AnalysisMethod caller = (AnalysisMethod) context.getMethod();
        if (!super.shouldInlineInvoke(context, builders(scope), method, arguments)) {
            return false;
        }
        if (scope != null && scope.how.kind() == Kind.NEEDED || isNeeded(caller) || isNeeded(method)
                || !callees.hasCode(method)) {
            return true;
        }
        // What is only being tried must stay small, so the heuristic also has the calls within it.
        boolean isWithinTrial = scope != null && scope.how.kind() == Kind.TRIED;
        long started = System.nanoTime();
        Call call = callees.describe(context, method, arguments);
        call.set("advice", -1);
        boolean isWhole = !isWithinTrial && Adviser.ask(call, false);
        // The graph has only what is decoded so far, so the callees that are under way count in full.
        int entered = (scope == null ? 0 : scope.how.entered()) + callees.nodes(method);
        if (isWhole && context.getGraph().getNodeCount() + entered >= Adviser.MAX_NODES) {
            Adviser.GUARDED.incrementAndGet();
            isWhole = false;
        }
        call.set("advice", 1);
        boolean isWanted = isWhole || mayFoldReflection(method, arguments) || Adviser.ask(call, true);
        Adviser.count(isWanted, started);
        boolean isLogged = "log".equals(Settings.CALLS) && isSampled(caller, context.bci());
        if (isWanted) {
            String features = isLogged ? Arrays.toString(call.features()) : null;
            String graph = isLogged ? Arrays.toString(call.graph()) : null;
            answer.set(new Answer(isWhole ? Kind.WHOLE : Kind.TRIED, entered, features, graph));
        }
        return isWanted;
    }

    @Override
    protected AbstractPolicyScope openCalleeScope(
            AbstractPolicyScope outer, AnalysisMethod caller, AnalysisMethod method) {
        Answer asked = answer.get();
        answer.remove();
        // There is no answer for a call that the builder needs, nor for an intrinsic, about which it does not ask.
        Answer how = asked != null ? asked : new Answer(Kind.NEEDED, 0, null, null);
        Scope scope = new Scope((Scope) outer, how,
                how.kind() == Kind.WHOLE ? null : super.openCalleeScope(builders((Scope) outer), caller, method));
        if (how.features() != null) {
            logged.add(scope);
        }
        return scope;
    }

    private boolean isNeeded(AnalysisMethod method) {
        String type = method.getDeclaringClass().getName();
        return LEFT_ALONE.stream().anyMatch(type::startsWith) || FactoryMethodSupport.isFactoryMethod(method)
                || builder.isScopedMethod(method)
                || InlineBeforeAnalysisPolicyUtils.isMethodHandleIntrinsificationRoot(method);
    }

    /** The builder registers what reflection looks up only if the name or class arrives as a constant. */
    private static boolean mayFoldReflection(AnalysisMethod method, ValueNode[] arguments) {
        return isReflective(method.getSignature().getReturnType()) || Arrays.stream(arguments).anyMatch(
                argument -> argument.isConstant() && isReflective(StampTool.typeOrNull(argument)));
    }

    private static boolean isReflective(ResolvedJavaType type) {
        return type != null && REFLECTIVE.stream().anyMatch(type.getElementalType().getName()::startsWith);
    }

    private static boolean isSampled(AnalysisMethod caller, int place) {
        return (caller.getQualifiedName().hashCode() + place) % LOGGED_EVERY == 0;
    }

    /** Null within a callee that is inlined whole, whose calls the builder then treats as the caller's own. */
    private static AbstractPolicyScope builders(Scope scope) {
        return scope == null ? null : scope.builders;
    }

    private static final class Scope extends AbstractPolicyScope {
        final Answer how;
        final AbstractPolicyScope builders;
        volatile boolean gaveUp;

        Scope(Scope outer, Answer how, AbstractPolicyScope builders) {
            super(outer == null ? 1 : outer.inliningDepth + 1);
            this.how = how;
            this.builders = builders;
        }

        @Override
        public void commitCalleeScope(AbstractPolicyScope callee) {
            if (builders != null) {
                builders.commitCalleeScope(((Scope) callee).builders);
            }
        }

        @Override
        public void abortCalleeScope(AbstractPolicyScope callee) {
            if (builders != null) {
                builders.abortCalleeScope(((Scope) callee).builders);
            }
        }

        @Override
        public boolean processNode(AnalysisMetaAccess access, AnalysisMethod method, Node node) {
            gaveUp |= builders != null && !builders.processNode(access, method, node);
            return !gaveUp;
        }

        @Override
        public boolean processNonInlinedInvoke(CoreProviders providers, CallTargetNode target) {
            gaveUp |= builders != null && !builders.processNonInlinedInvoke(providers, target);
            return !gaveUp;
        }
    }
}
