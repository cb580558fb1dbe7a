import java.util.Arrays;

/** The two functions of Figure 8 in the compilation forking paper. Prints the nanoseconds of one call. */
public class ProbeCost {
    static volatile long sink;

    static int fib(int n) {
        return n < 2 ? n : fib(n - 1) + fib(n - 2);
    }

    static long sum(int[] values) {
        long sum = 0;
        for (int value : values) {
            sum += value;
        }
        return sum;
    }

    public static void main(String[] words) {
        int[] values = new int[50_000];
        Arrays.setAll(values, index -> index);
        boolean recursive = words[0].equals("fib");
        long[] times = new long[50];
        for (int round = 0; round < times.length; round++) {
            long started = System.nanoTime();
            for (int call = 0; call < 500; call++) {
                sink = recursive ? fib(12) : sum(values);
            }
            times[round] = (System.nanoTime() - started) / 500;
        }
        Arrays.sort(times);
        System.out.println(times[times.length / 2]);
    }
}
