import java.util.Arrays;
import java.util.function.IntUnaryOperator;

/** Loops under everything that a fork must survive. The first argument names the parts to run. */
public class Awkward {
    static final Object LOCK = new Object();
    static final int[] VALUES = new int[203];
    static long shared;
    static Object kept;

    static long fork_sum(int[] values) {
        long sum = 0;
        for (int i = 0; i < values.length; i++) sum += values[i];
        return sum;
    }

    static int fork_throwing(int[] values, int limit) {
        int sum = 0;
        for (int value : values) {
            sum += value;
            if (sum > limit) throw new IllegalStateException();
        }
        return sum;
    }

    static int fork_catching(int[] values, int limit) {
        int sum = 0;
        for (int i = 0; i < values.length / 50; i++) {
            try {
                sum += fork_throwing(values, limit + 9000 * i);
            } catch (IllegalStateException error) {
                sum--;
            }
        }
        return sum;
    }

    static void fork_locked(int[] values) {
        for (int i = 0; i < values.length / 25; i++) {
            synchronized (LOCK) {
                shared += values[i];
            }
        }
    }

    static int fork_surprised(int[] values, IntUnaryOperator step) {
        int sum = 0;
        for (int value : values) sum += step.applyAsInt(value);
        return sum;
    }

    /** Its loop has a safepoint, across which it holds references that the collector moves. */
    static int fork_collected(int steps) {
        int[][] ring = {{1, 2}, {3, 4}, {5, 6}};
        kept = ring;
        int sum = 0;
        for (long state = steps; state != 1; state = state % 2 == 0 ? state / 2 : 3 * state + 1)
            sum += ring[(int) (state % 3)][sum & 1];
        return sum;
    }

    static int fork_recursive(int depth) {
        int sum = 1;
        for (int i = 0; i < depth; i++) sum += fork_recursive(depth - 1 - i);
        return sum;
    }

    static long fork_uneven(int steps) {
        long state = 1;
        for (int i = 0; i < steps; i++) state = state * 31 ^ state >>> 7;
        return state;
    }

    public static void main(String[] words) throws InterruptedException {
        Arrays.setAll(VALUES, index -> index * 7 % 190);
        long sum = 0;
        for (int call = 0; call < 20_000; call++) sum += fork_sum(VALUES);
        if (words[0].equals("settle")) {
            for (int call = 0; call < 20_000; call++) {
                sum += fork_sum(VALUES);
                if (call % 1000 == 0) Thread.sleep(20);
            }
        }
        System.out.println(words[0].equals("all") ? sum + awkward() : sum);
    }

    static long awkward() throws InterruptedException {
        long sum = 0;
        for (int call = 0; call < 16_000; call++) sum += fork_catching(VALUES, call) + fork_recursive(4);
        for (int call = 0; call < 40_000; call++) sum += fork_uneven(call > 20_000 && call % 400 == 0 ? 100_000 : 30);
        IntUnaryOperator[] steps = {x -> x + 1, x -> x * 3, x -> x >> 1};
        for (int call = 0; call < 24_000; call++) sum += fork_surprised(VALUES, steps[call / 8000]);
        for (int call = 0; call < 8000; call++) fork_locked(VALUES);
        Thread[] threads = new Thread[4];
        for (int index = 0; index < threads.length; index++) {
            threads[index] = new Thread(() -> {
                for (int call = 0; call < 50_000; call++) fork_locked(VALUES);
                for (int call = 0; call < 200_000; call++) fork_sum(VALUES);
            });
            threads[index].start();
        }
        for (Thread thread : threads) thread.join();
        for (int call = 2; call < 8000; call++) sum += fork_collected(call);
        Thread collector = new Thread(() -> {
            for (int round = 0; round < 10; round++) {
                System.gc();
                java.util.concurrent.locks.LockSupport.parkNanos(2_000_000);
            }
        });
        collector.start();
        for (int call = 2; call < 200_000; call++) sum += fork_collected(call);
        collector.join();
        return sum + shared;
    }
}
