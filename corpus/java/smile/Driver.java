import common.Data;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import smile.classification.Classifier;
import smile.classification.DecisionTree;
import smile.classification.FLD;
import smile.classification.KNN;
import smile.classification.LDA;
import smile.classification.LogisticRegression;
import smile.classification.QDA;
import smile.classification.RDA;
import smile.clustering.DBSCAN;
import smile.clustering.HierarchicalClustering;
import smile.clustering.linkage.CompleteLinkage;
import smile.clustering.linkage.SingleLinkage;
import smile.clustering.linkage.UPGMALinkage;
import smile.clustering.linkage.WardLinkage;
import smile.interpolation.BicubicInterpolation;
import smile.interpolation.CubicSplineInterpolation2D;
import smile.interpolation.KrigingInterpolation1D;
import smile.math.distance.DynamicTimeWarping;
import smile.math.distance.EditDistance;
import smile.math.distance.EuclideanDistance;
import smile.math.kernel.GaussianKernel;
import smile.math.matrix.Matrix;
import smile.mds.SammonMapping;
import smile.projection.PCA;
import smile.projection.PPCA;
import smile.regression.GaussianProcessRegression;
import smile.regression.LASSO;
import smile.regression.OLS;
import smile.regression.Regression;
import smile.regression.RidgeRegression;
import smile.sequence.HMM;
import smile.sort.HeapSort;
import smile.sort.QuickSelect;
import smile.sort.ShellSort;
import smile.stat.distribution.KernelDensity;
import smile.stat.hypothesis.CorTest;
import smile.stat.hypothesis.KSTest;
import smile.wavelet.CoifletWavelet;
import smile.wavelet.D4Wavelet;
import smile.wavelet.HaarWavelet;
import smile.wavelet.WaveletShrinkage;

public class Driver {
    public static void main(String[] words) {
        SplittableRandom random = Data.random(words[0]);
        for (int round = 0; round < 7; round++) {
            double[][] x = Data.matrix(random, Integer.parseInt(words[1]) + round, 5 + round % 3);
            double[] y = Arrays.stream(x).mapToDouble(row -> row[0] + row[1] * row[2] + random.nextDouble()).toArray();
            int[] labels = new int[y.length];
            Arrays.setAll(labels, row -> row % 2);
            double sum = learn(x, y, labels) + arrange(x) + describe(random, y);
            System.out.println((float) sum);
        }
    }

    private static double learn(double[][] x, double[] y, int[] labels) {
        double sum = 0;
        for (Classifier<double[]> model : List.<Classifier<double[]>>of(new LDA(x, labels), new QDA(x, labels),
                     new RDA(x, labels, 0.5), new FLD(x, labels), KNN.learn(x, labels, 3),
                     new LogisticRegression(x, labels, 0.1), new DecisionTree(x, labels, 8))) {
            sum += Arrays.stream(model.predict(x)).sum();
        }
        for (Regression<double[]> model :
                List.<Regression<double[]>>of(new OLS(x, y), new OLS(x, y, true), new RidgeRegression(x, y, 0.1),
                        new LASSO(x, y, 0.5), new GaussianProcessRegression<>(x, y, new GaussianKernel(1), 0.1))) {
            sum += Arrays.stream(model.predict(x)).sum();
        }
        return sum;
    }

    private static double arrange(double[][] x) {
        double[][] apart = smile.math.Math.pdist(x);
        double sum = new DBSCAN<>(x, new EuclideanDistance(), 2, 1.2).getNumClusters();
        for (var linkage : List.of(new SingleLinkage(smile.math.Math.clone(apart)),
                     new CompleteLinkage(smile.math.Math.clone(apart)), new UPGMALinkage(smile.math.Math.clone(apart)),
                     new WardLinkage(smile.math.Math.clone(apart)))) {
            sum += new HierarchicalClustering(linkage).partition(3)[4];
        }
        double[][] flat = new PCA(x).setProjection(2).project(x);
        sum += new SammonMapping(apart, flat, 0.2, 1e-4, 5).getStress() + new PPCA(x, 2).project(x[0])[0];
        sum += Matrix.newInstance(Arrays.copyOf(x, x[0].length)).eigen().getEigenValues()[0];
        double[] rows = new double[x.length];
        Arrays.setAll(rows, row -> row);
        double[] columns = Arrays.copyOf(rows, x[0].length);
        return sum + new BicubicInterpolation(rows, columns, x).interpolate(2.5, 1.5)
                + new CubicSplineInterpolation2D(rows, columns, x).interpolate(2.5, 1.5);
    }

    private static double describe(SplittableRandom random, double[] y) {
        double[] other = random.doubles(y.length).toArray();
        double sum = CorTest.kendall(y, other).cor + CorTest.spearman(y, other).cor + KSTest.test(y, other).d;
        sum += DynamicTimeWarping.d(y, other) + EditDistance.damerau(Data.text(random, 40), Data.text(random, 50));
        sum += new KernelDensity(y.clone()).p(0.5) + new KrigingInterpolation1D(other, y).interpolate(0.5);
        for (var wavelet : List.of(new HaarWavelet(), new D4Wavelet(), new CoifletWavelet(12))) {
            double[] signal = random.doubles(128).toArray();
            WaveletShrinkage.denoise(signal, wavelet);
            sum += QuickSelect.median(signal.clone());
            HeapSort.sort(signal.clone());
            ShellSort.sort(signal);
        }
        int[][] seen = {random.ints(60, 0, 6).toArray(), random.ints(50, 0, 6).toArray()};
        int[][] states = {random.ints(60, 0, 3).toArray(), random.ints(50, 0, 3).toArray()};
        HMM<Object> chain = new HMM<>(seen, states);
        return sum + chain.learn(seen, 2).predict(seen[0])[9] + chain.logp(seen[1]);
    }
}
