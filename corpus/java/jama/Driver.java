import Jama.Matrix;
import common.Data;
import java.util.SplittableRandom;

public class Driver {
    public static void main(String[] words) {
        SplittableRandom random = Data.random(words[0]);
        int size = Integer.parseInt(words[1]);
        double sum = 0;
        for (int round = 0; round < 50; round++) {
            Matrix tall = new Matrix(Data.matrix(random, 2 * size, size));
            Matrix square = tall.transpose().times(tall);
            sum += tall.svd().cond() + square.eig().getRealEigenvalues()[0] + square.chol().getL().norm1();
            sum += tall.solve(new Matrix(Data.matrix(random, 2 * size, 4))).normF()
                    + square.inverse().plus(square).normInf();
        }
        System.out.println(sum);
    }
}
