package forkwise;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Sums up the times of the calls that count, or of the regions that they timed themselves. */
final class SteadyState {
    private static final String REGIONS = System.getProperty("forkwise.regions");

    private final Map<String, List<Double>> times = new TreeMap<>();

    void add(long nanoseconds) {
        if (REGIONS == null) {
            add("steady state", nanoseconds);
            return;
        }
        try {
            for (String line : Files.readAllLines(Path.of(REGIONS))) {
                if (!line.isEmpty()) {
                    String[] fields = line.split("\t", 2);
                    add(fields[0], Double.parseDouble(fields[1]));
                }
            }
        } catch (IOException | NumberFormatException | IndexOutOfBoundsException error) {
            Launcher.fail(
                    "[run] regions '" + REGIONS + "' needs lines of name, tab, nanoseconds after each call: " + error);
        }
    }

    /** The geomean without the slowest quarter, which holds late compilations and interruptions. */
    void write(Path file) throws IOException {
        StringBuilder lines = new StringBuilder();
        for (Map.Entry<String, List<Double>> region : times.entrySet()) {
            List<Double> all = region.getValue();
            Collections.sort(all);
            int kept = all.size() - all.size() / 4;
            double sum = 0;
            for (double time : all.subList(0, kept)) {
                sum += Math.log(time);
            }
            long steady = Math.round(Math.exp(sum / kept));
            lines.append(region.getKey()).append('\t').append(steady).append('\n');
            if (REGIONS == null) {
                System.err.println("steady state: " + steady + " ns a call");
            }
        }
        Files.writeString(file, lines);
    }

    private void add(String region, double nanoseconds) {
        times.putIfAbsent(region, new ArrayList<>());
        times.get(region).add(nanoseconds);
    }
}
