package forkwise;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import jdk.graal.compiler.nodes.LoopBeginNode;
import jdk.graal.compiler.nodes.loop.Loop;
import jdk.graal.compiler.nodes.loop.LoopsData;
import jdk.graal.compiler.nodes.spi.CoreProviders;
import jdk.vm.ci.code.BytecodePosition;
import jdk.vm.ci.meta.ResolvedJavaMethod;

/**
 * A loop at the moment of a decision. Its id hashes the decision and the calls that were inlined to reach it, so it
 * holds from one compilation and one run to the next. {@code frequency} is its iterations in each call of the method.
 */
record Site(
        Decision decision, String id, LoopBeginNode header, List<Integer> counts, double frequency, float[] features) {
    /** A loop that runs less often is lost in its method's time. It is neither forked nor left to a model. */
    private static final double MIN_FREQUENCY = 1;

    static List<Site> find(Decision decision, LoopsData loops, CoreProviders providers) {
        loops.detectCountedLoops();
        List<Site> sites = new ArrayList<>();
        Map<String, Integer> copies = new HashMap<>();
        Features method = null;
        for (Loop loop : loops.outerFirst()) {
            List<Integer> counts = decision.counts(loop);
            if (counts.size() < 2) {
                continue;
            }
            LoopBeginNode header = loop.loopBegin();
            // Peeling and unswitching leave several loops that come from one place.
            String place = place(decision, header);
            String id = hash(place + copies.merge(place, 1, Integer::sum));
            double frequency = loops.getCFG().blockFor(header).getRelativeFrequency();
            if (frequency >= MIN_FREQUENCY) {
                method = method == null ? Features.ofMethod(loops) : method;
                sites.add(new Site(decision, id, header, counts, frequency, method.withLoop(loop, providers)));
            }
        }
        return sites;
    }

    /** Without the numbers that the VM gives to the classes of lambdas. */
    static String name(ResolvedJavaMethod method) {
        String type = method.getDeclaringClass().toJavaName();
        int generated = type.indexOf("$$Lambda");
        return (generated < 0 ? type : type.substring(0, generated)) + "." + method.getName();
    }

    private static String place(Decision decision, LoopBeginNode header) {
        StringBuilder place = new StringBuilder(decision.heuristic).append(name(header.graph().method()));
        for (BytecodePosition at = header.getNodeSourcePosition(); at != null; at = at.getCaller()) {
            ResolvedJavaMethod method = at.getMethod();
            place.append(name(method)).append(method.getSignature().toMethodDescriptor()).append(at.getBCI());
        }
        return place.append('#').toString();
    }

    /** FNV-1a, as 16 digits. */
    private static String hash(String text) {
        long hash = 0xcbf29ce484222325L;
        for (int index = 0; index < text.length(); index++) {
            hash = (hash ^ text.charAt(index)) * 0x100000001b3L;
        }
        String digits = Long.toHexString(hash);
        return "0".repeat(16 - digits.length()) + digits;
    }
}
