package common;

import java.nio.charset.StandardCharsets;
import java.util.SplittableRandom;
import java.util.function.Supplier;

/** Seeded inputs for the drivers. Their main methods are called many times, and make their input only once. */
public final class Data {
    private static final String[] SYLLABLES =
            "ka lo mi ren tu sa vor pe di an qui ex ol ba ne stra fu gi ho zy".split(" ");
    private static Object input;

    private Data() {}

    @SuppressWarnings("unchecked")
    public static <T> T once(Supplier<T> make) {
        if (input == null) {
            input = make.get();
        }
        return (T) input;
    }

    public static SplittableRandom random(String seed) {
        return new SplittableRandom(Long.parseLong(seed));
    }

    /** One of 4,000 words, of which a few are common. */
    public static String word(SplittableRandom random) {
        StringBuilder word = new StringBuilder();
        for (int rank = (int) Math.pow(4000, random.nextDouble()); rank > 0; rank /= SYLLABLES.length) {
            word.append(SYLLABLES[rank % SYLLABLES.length]);
        }
        return word.toString();
    }

    public static String text(SplittableRandom random, int length) {
        StringBuilder text = new StringBuilder();
        while (text.length() < length) {
            text.append(random.nextInt(30) == 0 ? Integer.toString(random.nextInt(100_000)) : word(random));
            text.append(random.nextInt(12) == 0 ? ".\n" : " ");
        }
        return text.substring(0, length);
    }

    public static byte[] bytes(SplittableRandom random, int length) {
        return text(random, length).getBytes(StandardCharsets.US_ASCII);
    }

    public static double[][] matrix(SplittableRandom random, int rows, int columns) {
        double[][] matrix = new double[rows][];
        for (int row = 0; row < rows; row++) {
            matrix[row] = random.doubles(columns, -1, 1).toArray();
        }
        return matrix;
    }
}
