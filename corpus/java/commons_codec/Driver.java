import common.Data;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.apache.commons.codec.BinaryDecoder;
import org.apache.commons.codec.BinaryEncoder;
import org.apache.commons.codec.StringEncoder;
import org.apache.commons.codec.binary.Base16;
import org.apache.commons.codec.binary.Base32;
import org.apache.commons.codec.binary.Base64;
import org.apache.commons.codec.binary.BinaryCodec;
import org.apache.commons.codec.binary.Hex;
import org.apache.commons.codec.digest.Blake3;
import org.apache.commons.codec.digest.MurmurHash2;
import org.apache.commons.codec.digest.MurmurHash3;
import org.apache.commons.codec.digest.PureJavaCrc32C;
import org.apache.commons.codec.digest.XXHash32;
import org.apache.commons.codec.language.ColognePhonetic;
import org.apache.commons.codec.language.DoubleMetaphone;
import org.apache.commons.codec.language.Metaphone;
import org.apache.commons.codec.language.Nysiis;
import org.apache.commons.codec.language.RefinedSoundex;
import org.apache.commons.codec.language.Soundex;
import org.apache.commons.codec.net.QuotedPrintableCodec;
import org.apache.commons.codec.net.URLCodec;

public class Driver {
    private static final BinaryEncoder[] CODECS = {new Base16(), new Base32(), new Base64(), new Hex(),
            new BinaryCodec(), new QuotedPrintableCodec(), new URLCodec()};
    private static final StringEncoder[] PHONETIC = {new Soundex(), new RefinedSoundex(), new Metaphone(),
            new DoubleMetaphone(), new Nysiis(), new ColognePhonetic()};

    public static void main(String[] words) throws Exception {
        String[] lines = Data.once(() -> Data.text(Data.random(words[0]), Integer.parseInt(words[1])).split("\n"));
        long sum = 0;
        for (String line : lines) {
            byte[] bytes = line.getBytes(StandardCharsets.US_ASCII);
            for (BinaryEncoder codec : CODECS) {
                sum += Arrays.hashCode(((BinaryDecoder) codec).decode(codec.encode(bytes)));
            }
            sum += MurmurHash3.hash128x64(bytes)[0] + MurmurHash3.hash32x86(bytes) + Blake3.hash(bytes)[0];
            XXHash32 hash = new XXHash32();
            hash.update(bytes, 0, bytes.length);
            PureJavaCrc32C check = new PureJavaCrc32C();
            check.update(bytes, 0, bytes.length);
            sum += hash.getValue() + check.getValue() + MurmurHash2.hash64(bytes, bytes.length);
            for (StringEncoder encoder : PHONETIC) {
                sum += String.valueOf(encoder.encode(line)).hashCode();
            }
        }
        System.out.println(sum);
    }
}
