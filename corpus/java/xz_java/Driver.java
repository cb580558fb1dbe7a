import common.Data;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;
import org.tukaani.xz.LZMA2Options;
import org.tukaani.xz.XZInputStream;
import org.tukaani.xz.XZOutputStream;

public class Driver {
    public static void main(String[] words) throws IOException {
        byte[] text = Data.once(() -> Data.bytes(Data.random(words[0]), Integer.parseInt(words[1])));
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        LZMA2Options options = new LZMA2Options(6);
        options.setDictSize(1 << 16);
        try (OutputStream out = new XZOutputStream(packed, options)) {
            out.write(text);
        }
        try (InputStream in = new XZInputStream(new ByteArrayInputStream(packed.toByteArray()))) {
            System.out.println(Arrays.hashCode(packed.toByteArray()) + " " + Arrays.equals(in.readAllBytes(), text));
        }
    }
}
