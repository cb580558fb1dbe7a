import common.Data;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.roaringbitmap.FastAggregation;
import org.roaringbitmap.RoaringBitmap;

public class Driver {
    private static final int CONTAINERS = 12;

    public static void main(String[] words) {
        RoaringBitmap[] sets = Data.once(() -> {
            SplittableRandom random = Data.random(words[0]);
            RoaringBitmap[] made = new RoaringBitmap[Integer.parseInt(words[1])];
            Arrays.setAll(made, index -> set(random));
            return made;
        });
        long sum = FastAggregation.or(sets).getCardinality() + FastAggregation.xor(sets).getCardinality();
        for (int index = 0; index < sets.length; index++) {
            for (int step = 1; step <= 4; step++) {
                sum += combined(sets[index], sets[(index + step) % sets.length]);
            }
        }
        System.out.println(sum);
    }

    private static long combined(RoaringBitmap left, RoaringBitmap right) {
        RoaringBitmap both = RoaringBitmap.and(left, right);
        RoaringBitmap either = RoaringBitmap.or(left, right);
        either.runOptimize();
        return Arrays.hashCode(both.toArray()) + either.select(either.getCardinality() / 2)
                + RoaringBitmap.xor(left, right).rank(300_000) + RoaringBitmap.andNot(left, right).getCardinality()
                + RoaringBitmap.andCardinality(left, right) + (either.contains(left) ? 1 : 0);
    }

    private static RoaringBitmap set(SplittableRandom random) {
        RoaringBitmap set = new RoaringBitmap();
        for (long start = 0; start < CONTAINERS << 16; start += 1 << 16) {
            int kind = random.nextInt(3);
            for (int count = kind == 0 ? 6000 : 20 + random.nextInt(300); count > 0; count--) {
                long first = start + random.nextInt(65_000);
                set.add(first, first + (kind == 1 ? 1 + random.nextInt(100) : 1));
            }
        }
        set.runOptimize();
        return set;
    }
}
