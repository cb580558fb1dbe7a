import common.Data;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import me.lemire.integercompression.BinaryPacking;
import me.lemire.integercompression.DeltaZigzagBinaryPacking;
import me.lemire.integercompression.DeltaZigzagVariableByte;
import me.lemire.integercompression.FastPFOR;
import me.lemire.integercompression.FastPFOR128;
import me.lemire.integercompression.GroupSimple9;
import me.lemire.integercompression.IntWrapper;
import me.lemire.integercompression.IntegerCODEC;
import me.lemire.integercompression.NewPFD;
import me.lemire.integercompression.NewPFDS16;
import me.lemire.integercompression.NewPFDS9;
import me.lemire.integercompression.OptPFD;
import me.lemire.integercompression.OptPFDS16;
import me.lemire.integercompression.OptPFDS9;
import me.lemire.integercompression.Simple16;
import me.lemire.integercompression.Simple9;
import me.lemire.integercompression.VariableByte;
import me.lemire.integercompression.differential.Delta;
import me.lemire.integercompression.differential.IntegratedBinaryPacking;
import me.lemire.integercompression.differential.IntegratedVariableByte;
import me.lemire.integercompression.differential.XorBinaryPacking;

public class Driver {
    private static final List<IntegerCODEC> CODECS = List.of(new BinaryPacking(), new DeltaZigzagBinaryPacking(),
            new DeltaZigzagVariableByte(), new FastPFOR(), new FastPFOR128(), new GroupSimple9(), new NewPFD(),
            new NewPFDS16(), new NewPFDS9(), new OptPFD(), new OptPFDS16(), new OptPFDS9(), new Simple16(),
            new Simple9(), new VariableByte(), new IntegratedBinaryPacking(), new IntegratedVariableByte(),
            new XorBinaryPacking());

    public static void main(String[] words) {
        SplittableRandom random = Data.random(words[0]);
        for (int bits = 1; bits < 16; bits++) {
            int[] gaps = new int[64 * Integer.parseInt(words[1])];
            for (int index = 0; index < gaps.length; index++) {
                gaps[index] = random.nextInt(1 << (random.nextInt(20) == 0 ? bits + 6 : bits));
            }
            for (IntegerCODEC codec : CODECS) {
                int[] packed = new int[2 * gaps.length];
                int[] unpacked = new int[gaps.length + 1024];
                IntWrapper length = new IntWrapper();
                codec.compress(gaps, new IntWrapper(), gaps.length, packed, length);
                codec.uncompress(packed, new IntWrapper(), length.get(), unpacked, new IntWrapper());
                Delta.fastinverseDelta(unpacked);
                Delta.delta(unpacked);
                System.out.println(length.get() + Arrays.hashCode(unpacked));
            }
        }
    }
}
