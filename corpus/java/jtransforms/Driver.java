import common.Data;
import java.util.Arrays;
import org.jtransforms.dct.DoubleDCT_1D;
import org.jtransforms.dht.DoubleDHT_1D;
import org.jtransforms.dst.DoubleDST_1D;
import org.jtransforms.fft.DoubleFFT_1D;
import org.jtransforms.fft.DoubleFFT_2D;
import pl.edu.icm.jlargearrays.ConcurrencyUtils;

public class Driver {
    private static final int[] LENGTHS = {64, 60, 105, 211, 256, 360, 1024};

    public static void main(String[] words) {
        ConcurrencyUtils.setNumberOfThreads(1);
        double[][] signals = Data.once(() -> Data.matrix(Data.random(words[0]), Integer.parseInt(words[1]), 2048));
        double sum = 0;
        for (int length : LENGTHS) {
            DoubleFFT_1D fourier = new DoubleFFT_1D(length);
            DoubleDCT_1D cosine = new DoubleDCT_1D(length);
            DoubleDST_1D sine = new DoubleDST_1D(length);
            DoubleDHT_1D hartley = new DoubleDHT_1D(length);
            for (double[] signal : signals) {
                double[] values = Arrays.copyOf(signal, 2 * length);
                fourier.complexForward(values);
                fourier.complexInverse(values, true);
                fourier.realForward(values);
                fourier.realInverse(values, true);
                cosine.forward(values, true);
                sine.inverse(values, true);
                hartley.forward(values);
                sum += values[length / 3];
            }
        }
        DoubleFFT_2D plane = new DoubleFFT_2D(32, 32);
        for (double[] signal : signals) {
            double[] values = signal.clone();
            plane.complexForward(values);
            sum += values[77];
        }
        System.out.println(sum);
    }
}
