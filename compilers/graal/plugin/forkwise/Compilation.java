package forkwise;

import java.util.List;
import java.util.Map;
import jdk.graal.compiler.hotspot.GraalHotSpotVMConfig;
import jdk.graal.compiler.nodes.StructuredGraph;
import jdk.graal.compiler.nodes.loop.LoopsData;
import jdk.graal.compiler.nodes.spi.CoreProviders;
import jdk.graal.compiler.phases.BasePhase;
import jdk.graal.compiler.phases.common.inlining.InliningPhase;
import jdk.graal.compiler.phases.schedule.SchedulePhase;
import jdk.graal.compiler.phases.tiers.HighTierContext;
import jdk.vm.ci.hotspot.HotSpotNmethod;

/**
 * One method on its way through the phases. Its loops are decided by forks, by settled forks, by models or by Graal.
 */
final class Compilation {
    static final ThreadLocal<Compilation> CURRENT = new ThreadLocal<>();

    final GraalHotSpotVMConfig vm;
    HotSpotNmethod installed;
    /** Null unless the forks were recombined. */
    Unit unit;
    /** How many loops a model or a settled fork decided. */
    int decided;

    private final boolean mayChange;
    private StructuredGraph graph;
    private Forks forks;
    private Map<String, Integer> settled;
    private boolean changed;

    Compilation(GraalHotSpotVMConfig vm, boolean mayChange) {
        this.vm = vm;
        this.mayChange = mayChange;
    }

    static Compilation current() {
        return CURRENT.get();
    }

    static void begin(StructuredGraph graph) {
        Compilation compilation = current();
        if (compilation != null && compilation.mayChange && compilation.graph == null) {
            compilation.graph = graph;
            compilation.settled = Settler.decisions(graph.method());
            compilation.forks = compilation.settled == null && Forks.suit(graph) ? new Forks(graph) : null;
        }
    }

    static <C extends CoreProviders> void run(List<BasePhase<? super C>> phases, StructuredGraph graph, C context) {
        Compilation compilation = current();
        for (BasePhase<? super C> phase : phases) {
            // Stubs go through the same tiers, in the middle of a method's compilation.
            if (compilation == null || compilation.graph != graph) {
                phase.apply(graph, context);
            } else {
                compilation.apply(phase, context);
            }
        }
    }

    boolean isChanged() {
        return changed;
    }

    String outcome() {
        if (installed == null) {
            return "failed";
        }
        return unit != null ? "forked" : settled != null ? "settled" : decided > 0 ? "decided" : "plain";
    }

    /** To be called once the code is installed. */
    void finish() {
        if (unit != null) {
            // Graal has just stored the size of all forks, with which no caller would inline this method any more.
            graph.method().getProfilingInfo(true, false).setCompilerIRSize(StructuredGraph.class, unit.plainNodes);
            unit.open(installed);
        }
    }

    private <C extends CoreProviders> void apply(BasePhase<? super C> phase, C context) {
        if (forks != null) {
            forks.apply(phase, context);
        }
        // Graal's own work makes the JDK's methods hot, and they are not what a policy was evolved on.
        if (Adviser.IS_ON && phase instanceof InliningPhase own && !Log.isInJdk(graph.method())) {
            changed = true;
            new InliningPhase(new Inlining(), own.getCanonicalizer()).apply(graph, (HighTierContext) context);
            return;
        }
        Decision decision = Decision.madeBy(phase);
        if (decision != null && graph.hasLoops()
                && (Settings.FORK ? forks != null || settled != null : Model.of(decision) != null)) {
            decide(decision, phase, context);
            return;
        }
        if (forks != null && phase instanceof SchedulePhase.FinalSchedulePhase && forks.areWorthTiming()) {
            changed = true;
            unit = forks.recombine(vm);
            forks = null;
        }
        phase.apply(graph, context);
    }

    private <C extends CoreProviders> void decide(Decision decision, BasePhase<? super C> phase, C context) {
        changed = true;
        LoopsData loops = context.getLoopsDataProvider().getLoopsData(graph);
        List<Site> sites = Site.find(decision, loops, context);
        loops.deleteUnusedNodes();
        if (forks != null) {
            forks.fork(sites, phase, context);
            return;
        }
        Choices choices = new Choices();
        for (Site site : sites) {
            Integer count = settled != null ? settled.get(site.id()) : Model.of(decision).choose(site);
            if (count != null && site.counts().contains(count)) {
                choices.request(site.header(), count);
                decided++;
            }
        }
        choices.apply(phase, graph, context);
    }
}
