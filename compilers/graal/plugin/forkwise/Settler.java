package forkwise;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import jdk.vm.ci.meta.ResolvedJavaMethod;

/** Retires a forked method once it has enough samples, so that the VM compiles it again with its best actions. */
final class Settler {
    private static final long PAUSE_MILLISECONDS = 50;
    /** A fork must beat Graal's own choice by this, and by the gap between the twins. */
    private static final double MIN_GAIN = 0.02;
    /** A method with few and long calls settles after this many ticks for each sample that was asked for. */
    private static final long TICKS_FOR_SAMPLE = 20_000;
    /** It then keeps Graal's own choices, unless each fork has this share of those samples. */
    private static final double MIN_SAMPLES = 0.05;
    private static final Map<ResolvedJavaMethod, Map<String, Integer>> SETTLED = new ConcurrentHashMap<>();
    private static Thread watcher;

    private Settler() {}

    /** The count for each site at which Graal was beaten, or null if the method has not settled. */
    static Map<String, Integer> decisions(ResolvedJavaMethod method) {
        return SETTLED.get(method);
    }

    static synchronized void watch() {
        if (Settings.SETTLE > 0 && watcher == null) {
            watcher = new Thread(Settler::run, "Forkwise settler");
            watcher.setDaemon(true);
            watcher.start();
        }
    }

    private static void run() {
        try {
            while (true) {
                Thread.sleep(PAUSE_MILLISECONDS);
                for (Unit unit : Unit.INSTALLED) {
                    if (unit.code != null) {
                        settle(unit);
                    }
                }
            }
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
        }
    }

    private static void settle(Unit unit) {
        long[] sums = unit.counters.sums();
        long fewest = Long.MAX_VALUE;
        // Without the outliers, so that one interruption does not end the trial.
        long ticks = 0;
        for (int fork = 0; fork < unit.forks.size(); fork++) {
            fewest = Math.min(fewest, Counters.sum(sums, fork, Counters.SAMPLES));
            ticks += Counters.sum(sums, fork, Counters.TICKS);
        }
        if (fewest >= Settings.SETTLE || ticks >= TICKS_FOR_SAMPLE * Settings.SETTLE) {
            SETTLED.put(unit.method, fewest >= MIN_SAMPLES * Settings.SETTLE ? winners(unit, sums) : Map.of());
            // Calls that are under way finish in the old code.
            unit.code.invalidate(false);
            unit.code = null;
        }
    }

    private static Map<String, Integer> winners(Unit unit, long[] sums) {
        double[] costs = new double[unit.forks.size()];
        double fastestOwn = Double.MAX_VALUE;
        double slowestOwn = 0;
        for (int fork = 0; fork < costs.length; fork++) {
            long samples = Counters.sum(sums, fork, Counters.SAMPLES);
            costs[fork] = (double) Counters.sum(sums, fork, Counters.TICKS) / samples;
            if (unit.forks.get(fork).site() == null) {
                fastestOwn = Math.min(fastestOwn, costs[fork]);
                slowestOwn = Math.max(slowestOwn, costs[fork]);
            }
        }
        double bar = fastestOwn * Math.min(1 - MIN_GAIN, fastestOwn / slowestOwn);
        Map<String, Double> best = new HashMap<>();
        Map<String, Integer> counts = new HashMap<>();
        for (int fork = 0; fork < costs.length; fork++) {
            Unit.Place site = unit.forks.get(fork).site();
            if (site != null && costs[fork] < best.getOrDefault(site.id(), bar)) {
                best.put(site.id(), costs[fork]);
                counts.put(site.id(), unit.forks.get(fork).count());
            }
        }
        return counts;
    }
}
