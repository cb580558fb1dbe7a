import com.google.zxing.BarcodeFormat;
import com.google.zxing.BinaryBitmap;
import com.google.zxing.PlanarYUVLuminanceSource;
import com.google.zxing.ReaderException;
import com.google.zxing.WriterException;
import com.google.zxing.common.BitMatrix;
import com.google.zxing.common.HybridBinarizer;
import com.google.zxing.qrcode.QRCodeReader;
import com.google.zxing.qrcode.QRCodeWriter;
import common.Data;
import java.util.SplittableRandom;

public class Driver {
    private static final int SIDE = 200;

    public static void main(String[] words) throws WriterException {
        SplittableRandom random = Data.random(words[0]);
        int sum = 0;
        for (int round = 0; round < 16; round++) {
            String text = Data.text(random, 20 + random.nextInt(Integer.parseInt(words[1])));
            BitMatrix code = new QRCodeWriter().encode(text, BarcodeFormat.QR_CODE, SIDE, SIDE);
            byte[] pixels = new byte[SIDE * SIDE];
            for (int y = 0; y < SIDE; y++) {
                paint(code, y, pixels);
            }
            PlanarYUVLuminanceSource picture =
                    new PlanarYUVLuminanceSource(pixels, SIDE, SIDE, 0, 0, SIDE, SIDE, false);
            try {
                sum = 31 * sum
                        + new QRCodeReader()
                                  .decode(new BinaryBitmap(new HybridBinarizer(picture)))
                                  .getText()
                                  .hashCode();
            } catch (ReaderException unreadable) {
                sum++;
            }
        }
        System.out.println(sum);
    }

    private static void paint(BitMatrix code, int y, byte[] pixels) {
        for (int x = 0; x < SIDE; x++) {
            pixels[y * SIDE + x] = (byte) ((code.get(x, y) ? 30 : 180) + (x + y) / 8);
        }
    }
}
