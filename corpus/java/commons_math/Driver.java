import common.Data;
import java.util.Arrays;
import org.apache.commons.math3.analysis.interpolation.SplineInterpolator;
import org.apache.commons.math3.linear.Array2DRowRealMatrix;
import org.apache.commons.math3.linear.CholeskyDecomposition;
import org.apache.commons.math3.linear.LUDecomposition;
import org.apache.commons.math3.linear.QRDecomposition;
import org.apache.commons.math3.linear.RealMatrix;
import org.apache.commons.math3.stat.StatUtils;
import org.apache.commons.math3.transform.DftNormalization;
import org.apache.commons.math3.transform.FastFourierTransformer;
import org.apache.commons.math3.transform.TransformType;
import org.apache.commons.math3.util.MathArrays;

public class Driver {
    public static void main(String[] words) {
        int size = Integer.parseInt(words[1]);
        double[][] signals = Data.once(() -> Data.matrix(Data.random(words[0]), 80, 1024));
        double sum = 0;
        for (double[] signal : signals) {
            double[][] rows = new double[size][];
            Arrays.setAll(rows, row -> Arrays.copyOfRange(signal, row * size, (row + 1) * size));
            RealMatrix matrix = new Array2DRowRealMatrix(rows);
            sum += new LUDecomposition(matrix).getSolver().getInverse().getTrace();
            sum += new QRDecomposition(matrix).getR().getEntry(1, 2);
            sum += new CholeskyDecomposition(matrix.multiply(matrix.transpose())).getL().getEntry(3, 1);
            double[][] parts = {signal.clone(), new double[signal.length]};
            FastFourierTransformer.transformInPlace(parts, DftNormalization.STANDARD, TransformType.FORWARD);
            sum += parts[1][7] + StatUtils.variance(signal) + StatUtils.percentile(signal, 90);
            sum += MathArrays.distance(signal, parts[0]) + MathArrays.convolve(rows[0], rows[1])[5];
            double[] knots = new double[size];
            Arrays.setAll(knots, index -> index);
            sum += new SplineInterpolator().interpolate(knots, rows[2]).value(2.5);
        }
        System.out.println(sum);
    }
}
