package forkwise;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/** Asks a network, here or over REST, whether to inline a call. The JIT and the Native Image builder share it. */
final class Adviser {
    private static final float[] WEIGHTS = weights();
    private static final Server SERVER = Settings.SERVER == null ? null : new Server(Settings.SERVER);
    static final boolean HAS_NETWORK = WEIGHTS != null || SERVER != null;
    static final boolean IS_ON = HAS_NETWORK || Settings.CALLS != null;
    /** The inlining thesis's limit. Past it, a network may inline only what the compiler would. */
    static final int MAX_NODES = 4500;

    static final AtomicLong ASKED = new AtomicLong();
    static final AtomicLong REFUSED = new AtomicLong();
    static final AtomicLong GUARDED = new AtomicLong();
    static final AtomicLong UNANSWERED = new AtomicLong();
    static final AtomicLong SPENT = new AtomicLong();

    private Adviser() {}

    /** Without an answer, the compiler's {@code own} stands. */
    static boolean ask(Call call, boolean own) {
        if (SERVER != null) {
            Boolean answer = SERVER.ask(call);
            UNANSWERED.addAndGet(answer == null ? 1 : 0);
            return answer == null ? own : answer;
        }
        if (WEIGHTS != null) {
            return Network.evaluate(WEIGHTS, call.features(), Network.takesGraph(WEIGHTS) ? call.graph() : null) > 0;
        }
        return own;
    }

    static void count(boolean wanted, long startedNanoseconds) {
        SPENT.addAndGet(System.nanoTime() - startedNanoseconds);
        ASKED.incrementAndGet();
        REFUSED.addAndGet(wanted ? 0 : 1);
    }

    /** From a file, as in evolution, or else from the class that a network was exported to. */
    @SuppressWarnings("unchecked")
    private static float[] weights() {
        try {
            if (Settings.WEIGHTS == null) {
                Object exported = Class.forName("forkwise.InlineModel").getDeclaredConstructor().newInstance();
                return ((Supplier<float[]>) exported).get();
            }
            byte[] bytes = Files.readAllBytes(Path.of(Settings.WEIGHTS));
            FloatBuffer floats = ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder()).asFloatBuffer();
            float[] weights = new float[floats.remaining()];
            floats.get(weights);
            return weights;
        } catch (ClassNotFoundException error) {
            return null;
        } catch (IOException | ReflectiveOperationException error) {
            throw new IllegalStateException("error: Forkwise cannot load its inlining network: " + error, error);
        }
    }
}
