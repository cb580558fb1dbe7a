package forkwise;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import jdk.vm.ci.code.BytecodePosition;
import jdk.vm.ci.hotspot.HotSpotNmethod;
import jdk.vm.ci.meta.ResolvedJavaMethod;

/** One forked compilation, as it runs. It holds no graph. */
final class Unit {
    static final List<Unit> INSTALLED = new CopyOnWriteArrayList<>();

    /** What is kept of a site. {@code own} is Graal's action there. */
    record Place(String id, String heuristic, String file, int line, double frequency, List<String> actions,
            float[] features, String own) {
        static Place of(Site site) {
            BytecodePosition at = site.header().getNodeSourcePosition();
            ResolvedJavaMethod method = at == null ? site.header().graph().method() : at.getMethod();
            StackTraceElement source = method.asStackTraceElement(at == null ? 0 : Math.max(0, at.getBCI()));
            String type = method.getDeclaringClass().toJavaName().replace('.', '/');
            String folder = type.substring(0, type.lastIndexOf('/') + 1);
            String file = source.getFileName() == null ? type + ".class" : folder + source.getFileName();
            List<String> actions = new ArrayList<>();
            for (int count : site.counts()) {
                actions.add(site.decision().action(count));
            }
            int line = Math.max(0, source.getLineNumber());
            return new Place(
                    site.id(), site.decision().heuristic, file, line, site.frequency(), actions, site.features(), null);
        }

        Place chosen(String action) {
            return new Place(id, heuristic, file, line, frequency, actions, features, action);
        }
    }

    /** Sums, and how many rounds they cover. That is 0 in a program without rounds. */
    record Window(long[] sums, int rounds) {}

    final ResolvedJavaMethod method;
    final List<Place> places;
    final List<Forks.Fork> forks;
    final int plainNodes;
    final Counters counters;
    HotSpotNmethod code;

    private final List<long[]> afterRounds = new ArrayList<>();

    Unit(ResolvedJavaMethod method, List<Place> places, List<Forks.Fork> forks, int plainNodes) {
        this.method = method;
        this.places = places;
        this.forks = forks;
        this.plainNodes = plainNodes;
        counters = new Counters(forks.size());
    }

    void open(HotSpotNmethod installed) {
        code = installed;
        INSTALLED.add(this);
        Compiled.AFTER_CALL.add(this::endRound);
        Settler.watch();
    }

    /**
     * A program that repeats its work says so here. The next round draws the same numbers, moved on by one fork, so
     * after as many rounds as there are forks, each has met the very same calls.
     */
    synchronized void endRound() {
        // A round in which the code was given up is not whole.
        HotSpotNmethod running = code;
        if (counters.get(Counters.CALLS) != 0 && running != null && running.isValid()) {
            afterRounds.add(counters.sums());
            counters.set(Counters.CALLS, 0);
            counters.set(Counters.ROTATION, ((long) (afterRounds.size() % forks.size()) << 32) / forks.size());
        }
    }

    /** The latest whole rotations, or else the whole run. The code was installed in the middle of the first round. */
    synchronized Window window() {
        int last = afterRounds.size() - 1;
        int rounds = Math.max(0, last) / forks.size() * forks.size();
        if (rounds == 0) {
            return new Window(counters.sums(), afterRounds.size());
        }
        long[] sums = afterRounds.get(last).clone();
        for (int index = 0; index < sums.length; index++) {
            sums[index] -= afterRounds.get(last - rounds)[index];
        }
        return new Window(sums, rounds);
    }
}
