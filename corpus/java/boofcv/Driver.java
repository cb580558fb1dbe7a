import boofcv.alg.color.ColorHsv;
import boofcv.alg.color.ColorRgb;
import boofcv.alg.color.ColorYuv;
import boofcv.alg.filter.binary.BinaryImageOps;
import boofcv.alg.filter.binary.GThresholdImageOps;
import boofcv.alg.filter.blur.GBlurImageOps;
import boofcv.alg.filter.derivative.DerivativeType;
import boofcv.alg.filter.derivative.GImageDerivativeOps;
import boofcv.alg.filter.misc.AverageDownSampleOps;
import boofcv.alg.misc.GImageMiscOps;
import boofcv.alg.misc.GImageStatistics;
import boofcv.alg.misc.GPixelMath;
import boofcv.alg.transform.ii.GIntegralImageOps;
import boofcv.concurrency.BoofConcurrency;
import boofcv.core.image.GConvertImage;
import boofcv.core.image.GeneralizedImageOps;
import boofcv.struct.ConfigLength;
import boofcv.struct.border.BorderType;
import boofcv.struct.image.GrayF32;
import boofcv.struct.image.GrayF64;
import boofcv.struct.image.GrayS16;
import boofcv.struct.image.GrayS32;
import boofcv.struct.image.GrayU16;
import boofcv.struct.image.GrayU8;
import boofcv.struct.image.ImageGray;
import boofcv.struct.image.Planar;
import common.Data;
import java.util.Random;

public class Driver {
    public static void main(String[] words) {
        BoofConcurrency.USE_CONCURRENT = false;
        Random random = new Random(Data.random(words[0]).nextLong());
        for (int round = 0; round < 10; round++) {
            int size = Integer.parseInt(words[1]) + 3 * round;
            GrayU8 bytes = arithmetic(new GrayU8(size, size - 5), random);
            GrayF32 floats = arithmetic(new GrayF32(size, size - 5), random);
            GrayS16 shorts = arithmetic(new GrayS16(size, size - 5), random);
            arithmetic(new GrayS32(size, size - 5), random);
            blur(arithmetic(new GrayU16(size, size - 5), random));
            blur(arithmetic(new GrayF64(size, size - 5), random));
            blur(bytes);
            blur(floats);
            gradients(bytes, shorts.createSameShape());
            gradients(shorts, shorts.createSameShape());
            gradients(floats, floats.createSameShape());
            segment(bytes);
            segment(floats);
            colours(size, random);
        }
    }

    private static <T extends ImageGray<T>> T arithmetic(T image, Random random) {
        GImageMiscOps.fillUniform(image, random, 1, 100);
        T other = image.clone();
        T result = image.createSameShape();
        GImageMiscOps.flipHorizontal(other);
        GImageMiscOps.flipVertical(other);
        GImageMiscOps.fillBorder(other, 9, 2);
        GImageMiscOps.addUniform(other, random, 0, 9);
        GPixelMath.diffAbs(image, other, result);
        GPixelMath.multiply(result, 1.5, 0, 120, other);
        GPixelMath.divide(other, 2, result);
        GPixelMath.plus(result, 3, other);
        GPixelMath.minus(other, 1, result);
        GPixelMath.boundImage(result, 4, 50);
        GrayF32 converted = result.createSameShape(GrayF32.class);
        GConvertImage.convert(result, converted);
        int[] histogram = new int[256];
        GImageStatistics.histogram(result, 0, histogram);
        System.out.println(GImageStatistics.variance(result, GImageStatistics.mean(result)) + histogram[9]
                + GImageStatistics.max(other) + GImageStatistics.min(other) + GImageStatistics.maxAbs(converted)
                + GImageStatistics.meanDiffSq(image, other) + GImageStatistics.meanDiffAbs(image, result));
        return image;
    }

    private static <T extends ImageGray<T>> void blur(T image) {
        double sum = 0;
        for (int radius : new int[] {1, 2, 3, 5, 7}) {
            sum += GImageStatistics.sum(GBlurImageOps.gaussian(image, null, -1, radius, null));
        }
        sum += GImageStatistics.sum(GBlurImageOps.mean(image, null, 3, null, null));
        for (int shrink : new int[] {2, 3}) {
            T small = image.createNew((image.width + shrink - 1) / shrink, (image.height + shrink - 1) / shrink);
            AverageDownSampleOps.down(image, shrink, small);
            sum += GImageStatistics.sum(small);
        }
        System.out.println(sum);
    }

    private static <T extends ImageGray<T>, D extends ImageGray<D>> void gradients(T image, D across) {
        D down = across.createSameShape();
        for (DerivativeType type : DerivativeType.values()) {
            GImageDerivativeOps.gradient(type, image, across, down, BorderType.EXTENDED);
            System.out.println(GImageStatistics.maxAbs(across) + GImageStatistics.sum(down));
        }
    }

    private static <T extends ImageGray<T>> void segment(T image) {
        ConfigLength width = ConfigLength.fixed(7);
        GrayU8 mask = GThresholdImageOps.threshold(image, null, GThresholdImageOps.computeOtsu(image, 0, 255), true);
        GrayU8 local = GThresholdImageOps.localMean(image, null, width, 1, true, null, null, null);
        GrayU8 mixed = BinaryImageOps.logicXor(mask, GThresholdImageOps.blockMean(image, null, width, 1, true), null);
        GrayU8 grown = BinaryImageOps.dilate8(BinaryImageOps.erode4(mixed, 1, null), 1, null);
        GrayU8 edges = BinaryImageOps.logicOr(BinaryImageOps.edge8(grown, null, true), local, null);
        GrayU8 clean = BinaryImageOps.thin(BinaryImageOps.removePointNoise(edges, null), 3, null);
        ImageGray<?> integral = GIntegralImageOps.transform(image, null);
        System.out.println(GImageStatistics.sum(clean) + GeneralizedImageOps.get(integral, 9, 9)
                + GImageStatistics.sum(GThresholdImageOps.localSauvola(image, null, width, 0.3f, true))
                + GImageStatistics.sum(GThresholdImageOps.blockMinMax(image, null, width, 1, true, 5))
                + GImageStatistics.sum(GBlurImageOps.median(image, image.createSameShape(), 1, 1, null)));
    }

    private static void colours(int size, Random random) {
        Planar<GrayF32> rgb = new Planar<>(GrayF32.class, size, size, 3);
        Planar<GrayF32> other = rgb.createSameShape();
        GImageMiscOps.fillUniform(rgb, random, 0, 255);
        ColorHsv.rgbToHsv(rgb, other);
        ColorHsv.hsvToRgb(other, rgb);
        ColorYuv.rgbToYuv(rgb, other);
        ColorYuv.yuvToRgb(other, rgb);
        GrayF32 grey = new GrayF32(size, size);
        ColorRgb.rgbToGray_Weighted(rgb, grey);
        System.out.println(GImageStatistics.sum(grey));
    }
}
