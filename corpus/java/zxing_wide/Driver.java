import com.google.zxing.BarcodeFormat;
import com.google.zxing.BinaryBitmap;
import com.google.zxing.DecodeHintType;
import com.google.zxing.MultiFormatReader;
import com.google.zxing.MultiFormatWriter;
import com.google.zxing.NotFoundException;
import com.google.zxing.RGBLuminanceSource;
import com.google.zxing.WriterException;
import com.google.zxing.common.BitMatrix;
import com.google.zxing.common.HybridBinarizer;
import common.Data;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;

public class Driver {
    private static final int MARGIN = 12;
    private static final int ZOOM = 2;

    public static void main(String[] words) throws WriterException {
        SplittableRandom random = Data.random(words[0]);
        for (int round = 0; round < 7; round++) {
            String text = Data.text(random, Integer.parseInt(words[1]) + round);
            String digits = Long.toString(random.nextLong(100_000_000_000L, 1_000_000_000_000L));
            for (BarcodeFormat format : EnumSet.complementOf(EnumSet.of(BarcodeFormat.QR_CODE, BarcodeFormat.MAXICODE,
                         BarcodeFormat.RSS_14, BarcodeFormat.RSS_EXPANDED, BarcodeFormat.UPC_EAN_EXTENSION))) {
                String content = switch (format) {
                    case AZTEC, DATA_MATRIX, PDF_417 -> text + digits;
                    case CODE_39, CODE_93, CODE_128 -> Data.word(random).toUpperCase(Locale.ROOT) + digits;
                    case EAN_8 -> digits.substring(5);
                    case UPC_A -> digits.substring(1);
                    case UPC_E -> "0" + digits.substring(6);
                    default -> digits;
                };
                System.out.println(read(new MultiFormatWriter().encode(content, format, 0, 8), format));
            }
        }
    }

    private static String read(BitMatrix code, BarcodeFormat format) {
        int width = ZOOM * code.getWidth() + 2 * MARGIN;
        int height = ZOOM * code.getHeight() + 2 * MARGIN;
        int[] pixels = new int[width * height];
        Arrays.fill(pixels, 0xffffff);
        for (int y = 0; y < ZOOM * code.getHeight(); y++) {
            for (int x = 0; x < ZOOM * code.getWidth(); x++) {
                pixels[(y + MARGIN) * width + x + MARGIN] = code.get(x / ZOOM, y / ZOOM) ? 0 : 0xffffff;
            }
        }
        BinaryBitmap image = new BinaryBitmap(new HybridBinarizer(new RGBLuminanceSource(width, height, pixels)));
        try {
            var hints = Map.of(DecodeHintType.POSSIBLE_FORMATS, List.of(format));
            return new MultiFormatReader().decode(image, hints).getText();
        } catch (NotFoundException unreadable) {
            return format + " was not found";
        }
    }
}
