import common.Data;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;
import com.jcraft.jzlib.DeflaterOutputStream;
import com.jcraft.jzlib.InflaterInputStream;

public class Driver {
    public static void main(String[] words) throws IOException {
        byte[] text = Data.once(() -> Data.bytes(Data.random(words[0]), Integer.parseInt(words[1])));
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new DeflaterOutputStream(packed)) {
            out.write(text);
        }
        try (InputStream in = new InflaterInputStream(new ByteArrayInputStream(packed.toByteArray()))) {
            System.out.println(Arrays.hashCode(packed.toByteArray()) + " " + Arrays.equals(in.readAllBytes(), text));
        }
    }
}
