package forkwise;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import jdk.graal.compiler.graph.Node;
import jdk.graal.compiler.hotspot.GraalHotSpotVMConfig;
import jdk.graal.compiler.nodes.StructuredGraph;
import jdk.graal.compiler.phases.BasePhase;
import jdk.vm.ci.meta.ResolvedJavaMethod;

/**
 * The copies of one compilation. Each is taken just before a decision, so it shares the profile and all earlier phases
 * with the original, and differs from it at one loop. The original keeps Graal's own choices.
 */
final class Forks {
    // Register allocation takes more than linear time, and the VM limits a method's code.
    private static final int MAX_TOTAL_NODES = 16_000;

    /** {@code site} is null in the default and its twins. */
    record Fork(Unit.Place site, String action, String applied, int count) {}

    private record Copy(StructuredGraph graph, List<Node> headers) {}

    private final StructuredGraph original;
    private final Map<Fork, StructuredGraph> graphs = new IdentityHashMap<>();
    private final List<Fork> forks = new ArrayList<>();
    private final List<Unit.Place> places = new ArrayList<>();

    Forks(StructuredGraph original) {
        this.original = original;
    }

    /** Code that enters in the middle of a loop runs only once, and the JDK's own is also made hot by Graal itself. */
    static boolean suit(StructuredGraph graph) {
        ResolvedJavaMethod method = graph.method();
        return Settings.FORK && !graph.isOSR() && !Log.isInJdk(method) && method.getName().startsWith(Settings.METHODS);
    }

    /** Takes the forks, but not the original, through a phase. */
    <C> void apply(BasePhase<? super C> phase, C context) {
        for (Fork fork : forks) {
            phase.apply(graphs.get(fork), context);
        }
    }

    /** Takes the original through the deciding phase, and a new fork for each other action at the hottest sites. */
    <C> void fork(List<Site> sites, BasePhase<? super C> phase, C context) {
        List<Site> hottest = hottest(sites);
        List<Unit.Place> described = new ArrayList<>();
        List<Node> headers = new ArrayList<>();
        for (Site site : hottest) {
            described.add(Unit.Place.of(site));
            headers.add(site.header());
        }
        Copy before = hottest.isEmpty() ? null : copy(new Copy(original, headers));
        Choices own = new Choices();
        own.apply(phase, original, context);
        for (int index = 0; index < hottest.size(); index++) {
            Site site = hottest.get(index);
            Decision decision = site.decision();
            int ownCount = own.applied(site.header(), decision);
            Unit.Place place = described.get(index).chosen(decision.action(ownCount));
            places.add(place);
            for (int count : site.counts()) {
                if (count != ownCount) {
                    Copy copy = copy(before);
                    Choices choices = new Choices();
                    choices.request(copy.headers().get(index), count);
                    choices.apply(phase, copy.graph(), context);
                    int applied = choices.applied(copy.headers().get(index), decision);
                    add(new Fork(place, decision.action(count), decision.action(applied), count), copy.graph());
                }
            }
        }
    }

    boolean areWorthTiming() {
        return !forks.isEmpty() || Settings.COPIES > 0;
    }

    /**
     * Makes the original into one method that holds all forks. Their order, and so their addresses, follow the seed.
     */
    Unit recombine(GraalHotSpotVMConfig vm) {
        int plainNodes = original.getNodeCount();
        for (int twins = Settings.COPIES > 0 ? Settings.COPIES - 1 : 1; twins > 0; twins--) {
            add(new Fork(null, "twin", null, 0), copy(new Copy(original, List.of())).graph());
        }
        add(new Fork(null, "default", null, 0), original);
        Collections.shuffle(
                forks, new Random(Settings.SEED * 0x9E3779B97F4A7C15L + Site.name(original.method()).hashCode()));
        Unit unit = new Unit(original.method(), places, forks, plainNodes);
        Probes probes = new Probes(unit.counters, vm);
        List<StructuredGraph> ordered = new ArrayList<>();
        for (Fork fork : forks) {
            probes.insert(graphs.get(fork), ordered.size());
            ordered.add(graphs.get(fork));
        }
        Recombination.join(original, ordered, unit.counters);
        return unit;
    }

    private void add(Fork fork, StructuredGraph graph) {
        forks.add(fork);
        graphs.put(fork, graph);
    }

    private List<Site> hottest(List<Site> sites) {
        List<Site> ranked = new ArrayList<>(sites);
        ranked.sort(Comparator.comparingDouble(Site::frequency).reversed());
        List<Site> chosen = new ArrayList<>();
        int copies = forks.size() + 2;
        for (Site site : ranked) {
            copies += site.counts().size() - 1;
            boolean fits = (long) copies * original.getNodeCount() <= MAX_TOTAL_NODES;
            if (Settings.COPIES > 0 || chosen.size() == Settings.LOOPS || !fits) {
                break;
            }
            chosen.add(site);
        }
        return chosen;
    }

    private static Copy copy(Copy from) {
        List<Node> headers = new ArrayList<>();
        StructuredGraph graph = (StructuredGraph) from.graph().copy(copies -> {
            for (Node header : from.headers()) {
                headers.add(copies.get(header));
            }
        }, from.graph().getDebug());
        return new Copy(graph, headers);
    }
}
