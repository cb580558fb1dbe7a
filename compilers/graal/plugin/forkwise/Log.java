package forkwise;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import jdk.vm.ci.hotspot.HotSpotJVMCIRuntime;
import jdk.vm.ci.meta.ResolvedJavaMethod;

/** What the plug-in did, as lines of tab-separated fields. compilers/graal/log.py reads it. */
final class Log {
    private static final StringBuilder LINES = new StringBuilder();
    private static ThreadMXBean threads;

    private Log() {}

    static synchronized void start() {
        if (Settings.LOG != null) {
            threads = ManagementFactory.getThreadMXBean();
            line("forkwise-graal 1");
        }
    }

    static boolean isInJdk(ResolvedJavaMethod method) {
        Class<?> type = HotSpotJVMCIRuntime.runtime().getMirror(method.getDeclaringClass());
        ClassLoader loader = type.getClassLoader();
        // Reflection generates classes in loaders of their own, and a stock JDK loads Graal's libraries as a program's.
        return loader == null || loader == ClassLoader.getPlatformClassLoader() || type.getName().startsWith("jdk.")
                || type.getModule().isNamed() && type.getName().startsWith("org.graalvm.");
    }

    static long processorTime() {
        return threads == null ? 0 : threads.getCurrentThreadCpuTime();
    }

    static synchronized void compiled(
            ResolvedJavaMethod method, String outcome, String cause, Compilation done, long nanoseconds) {
        Compiled.installed += done.installed == null ? 0 : 1;
        if (threads != null) {
            long bytes = done.installed == null ? 0 : done.installed.getCodeSize();
            int forks = done.unit == null ? 0 : done.unit.forks.size();
            line("compiled", Site.name(method), isInJdk(method) ? 1 : 0, outcome, forks, done.decided, bytes,
                    nanoseconds, cause);
        }
    }

    static synchronized void call(Call call) {
        if (threads != null) {
            line("call", Arrays.toString(call.features()), Arrays.toString(call.graph()));
        }
    }

    static synchronized void write() {
        if (threads == null) {
            return;
        }
        int number = 0;
        for (Unit unit : Unit.INSTALLED) {
            describe(unit, number++);
        }
        if (Adviser.IS_ON) {
            line("inlining", Adviser.ASKED, Adviser.REFUSED, Adviser.GUARDED, Adviser.UNANSWERED, Adviser.SPENT,
                    peakBytes());
        }
        line("end");
        try {
            Path file = Files.createTempFile(Path.of(Settings.LOG), "graal-", ".log");
            Files.write(file, LINES.toString().getBytes(StandardCharsets.UTF_8));
        } catch (IOException error) {
            System.err.println("error: Forkwise cannot write its log: " + error);
        }
    }

    private static Long peakBytes() {
        try {
            for (String line : Files.readAllLines(Path.of("/proc/self/status"), StandardCharsets.ISO_8859_1)) {
                if (line.startsWith("VmHWM:")) {
                    return Long.parseLong(line.replaceAll("[^0-9]", "")) << 10;
                }
            }
            return null;
        } catch (IOException error) {
            return null;
        }
    }

    private static void describe(Unit unit, int number) {
        Counters counters = unit.counters;
        Unit.Window window = unit.window();
        line("unit", number, Site.name(unit.method), window.rounds(), counters.get(Counters.EMPTY_SAMPLES),
                counters.get(Counters.EMPTY_TICKS));
        for (Unit.Place site : unit.places) {
            StringBuilder features = new StringBuilder();
            for (float value : site.features()) {
                features.append(features.length() == 0 ? "" : ",");
                // Most are whole, and printing a float is slow while this code is interpreted.
                features.append(value == (int) value ? Integer.toString((int) value) : Float.toString(value));
            }
            line("site", number, site.id(), site.heuristic(), site.file(), site.line(), site.frequency(), site.own(),
                    String.join(",", site.actions()), features);
        }
        for (int index = 0; index < unit.forks.size(); index++) {
            Forks.Fork fork = unit.forks.get(index);
            long[] sums = window.sums();
            line("fork", number, index, fork.site() == null ? null : fork.site().id(), fork.action(), fork.applied(),
                    Counters.sum(sums, index, Counters.SAMPLES), Counters.sum(sums, index, Counters.REJECTED),
                    Counters.sum(sums, index, Counters.TICKS), Counters.sum(sums, index, Counters.SEGMENTS));
        }
    }

    private static void line(Object... fields) {
        for (int index = 0; index < fields.length; index++) {
            String text = fields[index] == null ? "" : fields[index].toString();
            LINES.append(text.replace('\t', ' ').replace('\n', ' ')).append(index + 1 < fields.length ? '\t' : '\n');
        }
    }
}
