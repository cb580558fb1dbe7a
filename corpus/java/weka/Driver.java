import common.Data;
import java.util.SplittableRandom;
import weka.attributeSelection.ASEvaluation;
import weka.attributeSelection.AttributeEvaluator;
import weka.classifiers.Classifier;
import weka.classifiers.Evaluation;
import weka.clusterers.AbstractClusterer;
import weka.clusterers.Clusterer;
import weka.core.Attribute;
import weka.core.FastVector;
import weka.core.Instance;
import weka.core.Instances;

public class Driver {
    private static final String CLASSIFIERS = """
            bayes.NaiveBayes bayes.NaiveBayesMultinomial bayes.ComplementNaiveBayes trees.J48
            trees.REPTree trees.RandomTree trees.DecisionStump trees.SimpleCart trees.ADTree trees.BFTree rules.PART
            rules.OneR rules.JRip rules.NNge rules.ConjunctiveRule rules.Ridor functions.Logistic functions.SMO
            functions.VotedPerceptron functions.RBFNetwork lazy.IBk lazy.IB1 meta.AdaBoostM1 meta.LogitBoost misc.VFI
            misc.HyperPipes""";
    private static final String REGRESSORS =
            "functions.LinearRegression functions.GaussianProcesses functions.IsotonicRegression trees.M5P";
    private static final String EVALUATORS = "InfoGain GainRatio ChiSquared SymmetricalUncert ReliefF";
    private static final int COLUMNS = 5;

    public static void main(String[] words) throws Exception {
        SplittableRandom random = Data.random(words[0]);
        int rows = Integer.parseInt(words[1]);
        Instances labelled = table(random, rows, true);
        for (String name : CLASSIFIERS.split("\\s")) {
            score(name, labelled);
        }
        for (String name : REGRESSORS.split(" ")) {
            score(name, table(random, rows, false));
        }
        for (String name : EVALUATORS.split(" ")) {
            ASEvaluation evaluator = make("attributeSelection." + name + "AttributeEval", ASEvaluation.class);
            evaluator.buildEvaluator(labelled);
            System.out.println(((AttributeEvaluator) evaluator).evaluateAttribute(1));
        }
        labelled.setClassIndex(-1);
        for (String name : "SimpleKMeans FarthestFirst Cobweb HierarchicalClusterer".split(" ")) {
            Clusterer clusterer = make("clusterers." + name, AbstractClusterer.class);
            clusterer.buildClusterer(labelled);
            System.out.println(clusterer.clusterInstance(labelled.instance(3)));
        }
    }

    private static void score(String name, Instances table) throws Exception {
        Classifier classifier = make("classifiers." + name, Classifier.class);
        classifier.buildClassifier(table);
        Evaluation evaluation = new Evaluation(table);
        evaluation.evaluateModel(classifier, table);
        System.out.println((float) evaluation.meanAbsoluteError());
    }

    private static <T> T make(String name, Class<T> kind) throws ReflectiveOperationException {
        return kind.cast(Class.forName("weka." + name).getConstructor().newInstance());
    }

    private static Instances table(SplittableRandom random, int rows, boolean isLabelled) {
        FastVector columns = new FastVector();
        for (int column = 0; column < COLUMNS; column++) {
            columns.addElement(new Attribute("x" + column));
        }
        FastVector labels = new FastVector();
        labels.addElement("low");
        labels.addElement("high");
        columns.addElement(isLabelled ? new Attribute("y", labels) : new Attribute("y"));
        Instances table = new Instances("made", columns, rows);
        table.setClassIndex(COLUMNS);
        for (int row = 0; row < rows; row++) {
            double[] values = random.doubles(COLUMNS + 1).toArray();
            double target = values[0] + values[1] * values[2] + 0.4 * values[COLUMNS];
            values[COLUMNS] = isLabelled ? target > 1 ? 1 : 0 : target;
            table.add(new Instance(1, values));
        }
        return table;
    }
}
