import common.Data;
import java.util.Random;
import org.ejml.data.DMatrixRMaj;
import org.ejml.data.DMatrixSparseCSC;
import org.ejml.dense.row.CommonOps_DDRM;
import org.ejml.dense.row.NormOps_DDRM;
import org.ejml.dense.row.factory.DecompositionFactory_DDRM;
import org.ejml.interfaces.decomposition.DecompositionInterface;
import org.ejml.sparse.csc.CommonOps_DSCC;
import org.ejml.sparse.csc.RandomMatrices_DSCC;

public class Driver {
    public static void main(String[] words) {
        int size = Integer.parseInt(words[1]);
        double[][] rows = Data.once(() -> Data.matrix(Data.random(words[0]), 24, size * size));
        Random random = new Random(Long.parseLong(words[0]));
        double sum = 0;
        for (double[] values : rows) {
            sum += dense(new DMatrixRMaj(size, size, true, values)) + sparse(3 * size, random);
        }
        System.out.println(sum);
    }

    private static double dense(DMatrixRMaj matrix) {
        int size = matrix.numRows;
        DMatrixRMaj square = CommonOps_DDRM.multTransB(matrix, matrix, null);
        DMatrixRMaj inverse = new DMatrixRMaj(size, size);
        CommonOps_DDRM.invert(matrix, inverse);
        return decomposed(DecompositionFactory_DDRM.qr(size, size), matrix)
                + decomposed(DecompositionFactory_DDRM.svd(size, size, true, true, false), matrix)
                + decomposed(DecompositionFactory_DDRM.eig(size, false), matrix)
                + decomposed(DecompositionFactory_DDRM.eig(size, true, true), square)
                + decomposed(DecompositionFactory_DDRM.chol(size, true), square)
                + NormOps_DDRM.normF(CommonOps_DDRM.multTransA(inverse, square, null))
                + CommonOps_DDRM.elementSum(CommonOps_DDRM.mult(inverse, matrix, null)) + CommonOps_DDRM.det(matrix);
    }

    private static double decomposed(DecompositionInterface<DMatrixRMaj> method, DMatrixRMaj matrix) {
        DMatrixRMaj copy = matrix.copy();
        return method.decompose(copy) ? CommonOps_DDRM.trace(copy) : 0;
    }

    private static double sparse(int size, Random random) {
        DMatrixSparseCSC matrix = RandomMatrices_DSCC.rectangle(size, size, 4 * size, random);
        DMatrixSparseCSC square = CommonOps_DSCC.mult(matrix, CommonOps_DSCC.transpose(matrix, null, null), null);
        DMatrixSparseCSC shifted = CommonOps_DSCC.add(1, square, 1, CommonOps_DSCC.identity(size), null, null, null);
        return CommonOps_DSCC.det(shifted) % 7 + CommonOps_DSCC.elementSum(square);
    }
}
