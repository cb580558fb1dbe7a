import common.Data;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.commons.math3.analysis.differentiation.DerivativeStructure;
import org.apache.commons.math3.analysis.interpolation.AkimaSplineInterpolator;
import org.apache.commons.math3.analysis.interpolation.DividedDifferenceInterpolator;
import org.apache.commons.math3.analysis.interpolation.LoessInterpolator;
import org.apache.commons.math3.analysis.interpolation.NevilleInterpolator;
import org.apache.commons.math3.dfp.DfpField;
import org.apache.commons.math3.fitting.PolynomialCurveFitter;
import org.apache.commons.math3.fitting.WeightedObservedPoints;
import org.apache.commons.math3.linear.BlockRealMatrix;
import org.apache.commons.math3.linear.EigenDecomposition;
import org.apache.commons.math3.linear.RRQRDecomposition;
import org.apache.commons.math3.linear.RealMatrix;
import org.apache.commons.math3.linear.SingularValueDecomposition;
import org.apache.commons.math3.ml.clustering.DBSCANClusterer;
import org.apache.commons.math3.ml.clustering.DoublePoint;
import org.apache.commons.math3.ml.clustering.FuzzyKMeansClusterer;
import org.apache.commons.math3.ml.clustering.KMeansPlusPlusClusterer;
import org.apache.commons.math3.ml.distance.CanberraDistance;
import org.apache.commons.math3.ml.distance.ManhattanDistance;
import org.apache.commons.math3.ode.FirstOrderDifferentialEquations;
import org.apache.commons.math3.ode.nonstiff.AdamsBashforthIntegrator;
import org.apache.commons.math3.ode.nonstiff.AdamsMoultonIntegrator;
import org.apache.commons.math3.ode.nonstiff.ClassicalRungeKuttaIntegrator;
import org.apache.commons.math3.ode.nonstiff.DormandPrince853Integrator;
import org.apache.commons.math3.ode.nonstiff.GraggBulirschStoerIntegrator;
import org.apache.commons.math3.optim.InitialGuess;
import org.apache.commons.math3.optim.MaxEval;
import org.apache.commons.math3.optim.SimpleBounds;
import org.apache.commons.math3.optim.nonlinear.scalar.GoalType;
import org.apache.commons.math3.optim.nonlinear.scalar.ObjectiveFunction;
import org.apache.commons.math3.optim.nonlinear.scalar.noderiv.BOBYQAOptimizer;
import org.apache.commons.math3.optim.nonlinear.scalar.noderiv.NelderMeadSimplex;
import org.apache.commons.math3.optim.nonlinear.scalar.noderiv.PowellOptimizer;
import org.apache.commons.math3.optim.nonlinear.scalar.noderiv.SimplexOptimizer;
import org.apache.commons.math3.random.ISAACRandom;
import org.apache.commons.math3.random.MersenneTwister;
import org.apache.commons.math3.random.Well19937c;
import org.apache.commons.math3.stat.correlation.KendallsCorrelation;
import org.apache.commons.math3.stat.correlation.PearsonsCorrelation;
import org.apache.commons.math3.stat.correlation.SpearmansCorrelation;
import org.apache.commons.math3.stat.descriptive.DescriptiveStatistics;
import org.apache.commons.math3.stat.inference.MannWhitneyUTest;
import org.apache.commons.math3.stat.inference.OneWayAnova;
import org.apache.commons.math3.stat.regression.MillerUpdatingRegression;
import org.apache.commons.math3.stat.regression.OLSMultipleLinearRegression;
import org.apache.commons.math3.transform.FastHadamardTransformer;
import org.apache.commons.math3.transform.TransformType;

public class Driver {
    private static final DfpField DECIMALS = new DfpField(40);

    public static void main(String[] words) {
        SplittableRandom random = Data.random(words[0]);
        for (int round = 0; round < 7; round++) {
            double[][] x = Data.matrix(random, Integer.parseInt(words[1]) + round, 6 + round % 3);
            double[] y = random.doubles(x.length).toArray();
            System.out.println((float) (decompose(x) + describe(x, y) + cluster(x) + approximate(y) + solve(x[0])));
        }
    }

    private static double decompose(double[][] x) {
        RealMatrix tall = new BlockRealMatrix(x);
        RealMatrix gram = tall.transpose().multiply(tall);
        RealMatrix square = tall.getSubMatrix(0, x[0].length - 1, 0, x[0].length - 1);
        return new SingularValueDecomposition(tall).getSolver().getInverse().getFrobeniusNorm()
                + new EigenDecomposition(gram).getV().getNorm() + new EigenDecomposition(square).getRealEigenvalue(0)
                + new RRQRDecomposition(tall).getQ().operate(tall.getColumn(0))[1]
                + gram.add(square).scalarMultiply(0.1).power(5).preMultiply(x[1])[0];
    }

    private static double describe(double[][] x, double[] y) {
        OLSMultipleLinearRegression plain = new OLSMultipleLinearRegression();
        plain.newSampleData(y, x);
        MillerUpdatingRegression updating = new MillerUpdatingRegression(x[0].length, true);
        updating.addObservations(x, y);
        DescriptiveStatistics moments = new DescriptiveStatistics(y);
        return plain.estimateRegressionParametersStandardErrors()[0] + updating.regress().getRSquared()
                + new PearsonsCorrelation(x).getCorrelationMatrix().getNorm() + moments.getKurtosis()
                + new SpearmansCorrelation().correlation(x[0], x[1]) + new KendallsCorrelation().correlation(x[2], x[3])
                + new MannWhitneyUTest().mannWhitneyUTest(y, x[4]) + new OneWayAnova().anovaPValue(List.of(x))
                + moments.getSkewness() + moments.getGeometricMean() + moments.getSumsq();
    }

    private static double cluster(double[][] x) {
        List<DoublePoint> points = Arrays.stream(x).map(DoublePoint::new).toList();
        var hard = new KMeansPlusPlusClusterer<DoublePoint>(3, 9, new ManhattanDistance(), new MersenneTwister(1));
        var soft = new FuzzyKMeansClusterer<DoublePoint>(3, 2, 3, new CanberraDistance(), 0.01, new Well19937c(1));
        return hard.cluster(points).get(0).getPoints().size() + soft.cluster(points).get(0).getPoints().size()
                + new DBSCANClusterer<DoublePoint>(1.4, 2).cluster(points).size() + new ISAACRandom(1).nextDouble();
    }

    private static double approximate(double[] y) {
        double[] x = new double[y.length];
        WeightedObservedPoints points = new WeightedObservedPoints();
        for (int index = 0; index < y.length; index++) {
            x[index] = (double) index / y.length;
            points.add(x[index], y[index]);
        }
        double sum = PolynomialCurveFitter.create(4).fit(points.toList())[1];
        for (var interpolator : List.of(new AkimaSplineInterpolator(), new LoessInterpolator(),
                     new NevilleInterpolator(), new DividedDifferenceInterpolator())) {
            sum += interpolator.interpolate(x, y).value(0.47);
        }
        DerivativeStructure first = new DerivativeStructure(2, 4, 0, y[0] + 1);
        DerivativeStructure second = new DerivativeStructure(2, 4, 1, y[1] + 1);
        sum += first.sin().multiply(second.log()).add(first.tanh()).divide(second.sqrt()).atan().taylor(0.1, 0.2);
        return sum + DECIMALS.newDfp(y[2] + 1).sqrt().divide(DECIMALS.getPi()).log().toDouble()
                + new FastHadamardTransformer().transform(Arrays.copyOf(y, 64), TransformType.FORWARD)[3];
    }

    private static double solve(double[] start) {
        double sum = 0;
        for (var integrator : List.of(new ClassicalRungeKuttaIntegrator(0.1),
                     new DormandPrince853Integrator(1e-6, 1, 1e-7, 1e-7),
                     new GraggBulirschStoerIntegrator(1e-6, 1, 1e-7, 1e-7),
                     new AdamsBashforthIntegrator(3, 1e-6, 1, 1e-4, 1e-4),
                     new AdamsMoultonIntegrator(3, 1e-6, 1, 1e-4, 1e-4))) {
            double[] end = start.clone();
            integrator.integrate(new Ring(start.length), 0, start, 2, end);
            sum += end[0];
        }
        for (var optimiser : List.of(new PowellOptimizer(1e-3, 1e-3), new SimplexOptimizer(1e-2, 1e-2),
                     new BOBYQAOptimizer(9, 0.5, 0.01))) {
            ObjectiveFunction bowl = new ObjectiveFunction(
                    p -> Math.pow(p[0] - p[1], 2) + Math.pow(p[2] * p[1] - 1, 2) + p[3] * p[3] + 0.1 * p[0] * p[0]);
            var shape = optimiser instanceof BOBYQAOptimizer ? SimpleBounds.unbounded(4) : new NelderMeadSimplex(4);
            InitialGuess guess = new InitialGuess(Arrays.copyOf(start, 4));
            sum += optimiser.optimize(new MaxEval(100_000), bowl, GoalType.MINIMIZE, guess, shape).getValue();
        }
        return sum;
    }

    private record Ring(int getDimension) implements FirstOrderDifferentialEquations {
        @Override
        public void computeDerivatives(double time, double[] state, double[] slope) {
            Arrays.setAll(slope, index -> state[(index + 1) % state.length] - state[index] * Math.abs(state[index]));
        }
    }
}
