import common.Data;
import ij.measure.Measurements;
import ij.plugin.filter.EDM;
import ij.process.AutoThresholder;
import ij.process.Blitter;
import ij.process.ByteProcessor;
import ij.process.ColorProcessor;
import ij.process.FHT;
import ij.process.FloatProcessor;
import ij.process.FloodFiller;
import ij.process.ImageProcessor;
import ij.process.ImageStatistics;
import ij.process.ShortProcessor;
import java.util.List;
import java.util.SplittableRandom;

public class Driver {
    private static final int MEASURES = Measurements.MEAN | Measurements.MIN_MAX | Measurements.MEDIAN
            | Measurements.CENTROID | Measurements.CENTER_OF_MASS | Measurements.STD_DEV | Measurements.MODE;

    public static void main(String[] words) {
        SplittableRandom random = Data.random(words[0]);
        for (int round = 0; round < 7; round++) {
            int width = Integer.parseInt(words[1]) + round;
            int height = width - 6;
            for (ImageProcessor image : List.of(new ByteProcessor(width, height), new ShortProcessor(width, height),
                         new FloatProcessor(width, height), new ColorProcessor(width, height))) {
                for (int pixel = 0; pixel < width * height; pixel++) {
                    image.setf(pixel, pixel % width * 4 + random.nextInt(90));
                }
                segment(image.convertToByteProcessor(), round);
                System.out.println(ImageStatistics.getStatistics(edit(image, round), MEASURES, null).mean);
            }
        }
    }

    private static ImageProcessor edit(ImageProcessor image, int round) {
        ImageProcessor other = image.duplicate();
        image.smooth();
        image.sharpen();
        other.findEdges();
        other.flipVertical();
        other.flipHorizontal();
        other.multiply(0.8);
        other.gamma(0.9);
        other.invert();
        for (int mode : new int[] {Blitter.AVERAGE, Blitter.MAX, Blitter.DIFFERENCE, Blitter.ADD}) {
            image.copyBits(other, round, 1, mode);
        }
        image.convolve(new float[] {1, 2, 3, 2, 1}, 5, 1);
        image.blurGaussian(1.5);
        image.setInterpolationMethod(round % 3);
        image.rotate(10 + round);
        image.scale(1.2, 0.9);
        image.translate(1.5, 2);
        image.setValue(40);
        image.drawLine(0, round, image.getWidth() - 1, 20);
        image.resetMinAndMax();
        return image.resize(20 + round, 24, true).rotateLeft().bin(2).convertToShortProcessor().convertToFloat();
    }

    private static void segment(ByteProcessor image, int round) {
        FHT spectrum = new FHT(image.resize(16, 16));
        spectrum.transform();
        FHT correlation = spectrum.conjugateMultiply(spectrum);
        correlation.inverseTransform();
        image.medianFilter();
        AutoThresholder.Method[] methods = {AutoThresholder.Method.Default, AutoThresholder.Method.Li,
                AutoThresholder.Method.Moments, AutoThresholder.Method.Otsu, AutoThresholder.Method.Triangle,
                AutoThresholder.Method.Yen, AutoThresholder.Method.IsoData};
        int level = 0;
        for (AutoThresholder.Method method : methods) {
            level += new AutoThresholder().getThreshold(method, image.getHistogram());
        }
        image.threshold(level / methods.length);
        image.erode(1, 0);
        image.dilate(1, 0);
        float distance = new EDM().makeFloatEDM(image, 0, true).getf(20, 9);
        image.outline();
        image.setValue(7);
        new FloodFiller(image).fill8(round, 2);
        System.out.println(distance + correlation.getf(5) + image.getStats().mean);
    }
}
