import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.SplittableRandom;

/** Runs the kernels one after another, prints a checksum of all that they compute, and writes each one's time. */
public class Driver {
    static final int[] TABLE = new int[256];

    private static final int LENGTH = 8200;
    private static final int CALLS = 192;
    /** A kernel without an outer loop gets its bounds from this many rows in turn. */
    private static final int SINGLE_ROWS = 8;

    static final class Box {
        int offset = 1;
        int scale = 3;
        int count;
        int[] table = TABLE;
        Box next = this;
        Object any = this;
    }

    final Box box = new Box();
    final byte[][] bytes = new byte[3][LENGTH];
    final short[][] shorts = new short[3][LENGTH];
    final char[][] chars = new char[3][LENGTH];
    final int[][] ints = new int[3][LENGTH];
    final long[][] longs = new long[3][LENGTH];
    final float[][] floats = new float[3][LENGTH];
    final double[][] doubles = new double[3][LENGTH];

    public static void main(String[] words) throws IOException {
        SplittableRandom random = new SplittableRandom(Long.parseLong(words[0]));
        Driver data = new Driver();
        data.fill(random);
        int count = Kernels.SHAPES.length;
        int[][][] bounds = new int[count][SINGLE_ROWS][];
        long[] nanoseconds = new long[count];
        for (int kernel = 0; kernel < count; kernel++) {
            int[] shape = Kernels.SHAPES[kernel];
            for (int row = 0; row < SINGLE_ROWS; row++) {
                bounds[kernel][row] =
                        row > 0 && shape[1] > 1 ? bounds[kernel][0] : bounds(shape[0], shape[1], shape[2], random);
            }
        }
        long sum = 0;
        for (int kernel = 0; kernel < count; kernel++) {
            long started = System.nanoTime();
            sum = 31 * sum + turn(kernel, data, bounds[kernel]);
            nanoseconds[kernel] = System.nanoTime() - started;
            sum = 31 * sum + data.checksum();
        }
        System.out.println(sum);
        StringBuilder regions = new StringBuilder();
        for (int kernel = 0; kernel < count; kernel++) {
            regions.append("kernel_").append(kernel).append('\t').append(nanoseconds[kernel]).append('\n');
        }
        Files.writeString(Path.of("regions.tsv"), regions);
    }

    private static long turn(int kernel, Driver data, int[][] bounds) {
        long sum = 0;
        for (int call = 0; call < CALLS; call++) {
            sum += Kernels.call(kernel, data, bounds[call % SINGLE_ROWS]);
        }
        return sum;
    }

    private static int[] bounds(int trips, int rows, int spread, SplittableRandom random) {
        int[] bounds = new int[rows + 1];
        for (int row = 0; row < rows; row++) {
            bounds[row + 1] = bounds[row] + trips + random.nextInt(-spread, spread + 1);
        }
        return bounds;
    }

    private void fill(SplittableRandom random) {
        Arrays.setAll(TABLE, index -> random.nextInt());
        for (int array = 0; array < 2; array++) {
            for (int index = 0; index < LENGTH; index++) {
                int value = random.nextInt(1, 128);
                bytes[array][index] = (byte) value;
                shorts[array][index] = (short) value;
                chars[array][index] = (char) value;
                longs[array][index] = ints[array][index] = value;
                doubles[array][index] = floats[array][index] = 0.5f + value / 128f;
            }
        }
    }

    private int checksum() {
        return Arrays.deepHashCode(new Object[] {
                bytes[2], shorts[2], chars[2], ints[2], longs[2], floats[2], doubles[2], TABLE, box.count});
    }
}
