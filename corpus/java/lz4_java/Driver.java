import common.Data;
import java.util.List;
import net.jpountz.lz4.LZ4Compressor;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.xxhash.XXHashFactory;

public class Driver {
    private static final int BLOCK = 4000;

    public static void main(String[] words) {
        byte[] text = Data.once(() -> Data.bytes(Data.random(words[0]), Integer.parseInt(words[1])));
        LZ4Factory lz4 = LZ4Factory.safeInstance();
        XXHashFactory hashes = XXHashFactory.safeInstance();
        long sum = 0;
        for (LZ4Compressor compressor : List.of(lz4.fastCompressor(), lz4.highCompressor())) {
            for (int start = 0; start + BLOCK <= text.length; start += BLOCK) {
                byte[] packed = compressor.compress(text, start, BLOCK);
                sum += packed.length;
                sum += hashes.hash32().hash(lz4.safeDecompressor().decompress(packed, BLOCK), 0, BLOCK, 0);
                sum += hashes.hash64().hash(lz4.fastDecompressor().decompress(packed, BLOCK), 0, BLOCK, 0);
            }
        }
        System.out.println(sum);
    }
}
