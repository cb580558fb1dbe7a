package forkwise;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Keeps the times of all calls, or of the regions that they timed themselves, and tells when they have settled. */
final class SteadyState {
    private static final String REGIONS = System.getProperty("forkwise.regions");
    /** The time is then the mean of all timed calls. */
    private static final boolean COUNTS_EVERY_CALL = Boolean.getBoolean("forkwise.mean");
    /** Noise only adds time, so a call that beats all before it by this much ran better code. */
    private static final double LOG_IMPROVEMENT = Math.log(1.02);

    /** Times are the logarithms of nanoseconds, and {@code mean} is that of all regions. */
    private record Timed(Map<String, List<Double>> regions, double mean, boolean hasCompiled) {}

    private final List<Timed> calls = new ArrayList<>();

    int calls() {
        return calls.size();
    }

    void add(long nanoseconds, boolean hasCompiled) {
        Map<String, List<Double>> regions =
                REGIONS == null ? Map.of("steady state", List.of(Math.log(nanoseconds))) : readRegions();
        double sum = 0;
        for (List<Double> times : regions.values()) {
            sum += mean(times);
        }
        calls.add(new Timed(regions, sum / regions.size(), hasCompiled));
    }

    /** In the last third of the calls, the program has not become faster, and at most half of them waited for Graal. */
    boolean isReached() {
        int start = calls.size() * 2 / 3;
        List<Timed> last = calls.subList(start, calls.size());
        return 2 * undisturbed(last).size() >= last.size()
                && fastest(calls.subList(0, start)) - fastest(last) < LOG_IMPROVEMENT;
    }

    /** The geomean of the calls after the warm-up, without those that compiled and the slowest quarter of the rest. */
    void write(Path file, int warm) throws IOException {
        Map<String, List<Double>> times = new TreeMap<>();
        List<Timed> timed = calls.subList(warm, calls.size());
        for (Timed call : COUNTS_EVERY_CALL || undisturbed(timed).isEmpty() ? timed : undisturbed(timed)) {
            for (Map.Entry<String, List<Double>> region : call.regions().entrySet()) {
                listOf(times, region.getKey()).addAll(region.getValue());
            }
        }
        StringBuilder lines = new StringBuilder();
        for (Map.Entry<String, List<Double>> region : times.entrySet()) {
            List<Double> all = region.getValue();
            Collections.sort(all);
            long steady = Math.round(COUNTS_EVERY_CALL ? all.stream().mapToDouble(Math::exp).sum() / all.size()
                                                       : Math.exp(mean(all.subList(0, all.size() - all.size() / 4))));
            lines.append(region.getKey()).append('\t').append(steady).append('\n');
            if (REGIONS == null) {
                System.err.println("steady state: " + steady + " ns a call");
            }
        }
        Files.writeString(file, lines);
    }

    private static List<Timed> undisturbed(List<Timed> some) {
        List<Timed> kept = new ArrayList<>();
        for (Timed call : some) {
            if (!call.hasCompiled()) {
                kept.add(call);
            }
        }
        return kept;
    }

    private static Map<String, List<Double>> readRegions() {
        Map<String, List<Double>> regions = new TreeMap<>();
        try {
            for (String line : Files.readAllLines(Path.of(REGIONS))) {
                if (!line.isEmpty()) {
                    String[] fields = line.split("\t", 2);
                    listOf(regions, fields[0]).add(Math.log(Double.parseDouble(fields[1])));
                }
            }
        } catch (IOException | NumberFormatException | IndexOutOfBoundsException error) {
            Launcher.fail(
                    "[run] regions '" + REGIONS + "' needs lines of name, tab, nanoseconds after each call: " + error);
        }
        return regions;
    }

    private static List<Double> listOf(Map<String, List<Double>> times, String region) {
        times.putIfAbsent(region, new ArrayList<>());
        return times.get(region);
    }

    private static double mean(List<Double> values) {
        double sum = 0;
        for (double value : values) {
            sum += value;
        }
        return sum / values.size();
    }

    private static double fastest(List<Timed> some) {
        double least = Double.POSITIVE_INFINITY;
        for (Timed call : some) {
            least = Math.min(least, call.mean());
        }
        return least;
    }
}
