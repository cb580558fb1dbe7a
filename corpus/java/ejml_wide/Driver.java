import common.Data;
import java.util.List;
import java.util.Random;
import org.ejml.data.CMatrixRMaj;
import org.ejml.data.DMatrixRMaj;
import org.ejml.data.DMatrixSparseCSC;
import org.ejml.data.FMatrixRMaj;
import org.ejml.data.FMatrixSparseCSC;
import org.ejml.data.ZMatrixRMaj;
import org.ejml.dense.row.CommonOps_CDRM;
import org.ejml.dense.row.CommonOps_DDRM;
import org.ejml.dense.row.CommonOps_FDRM;
import org.ejml.dense.row.CommonOps_ZDRM;
import org.ejml.dense.row.NormOps_CDRM;
import org.ejml.dense.row.NormOps_DDRM;
import org.ejml.dense.row.NormOps_FDRM;
import org.ejml.dense.row.NormOps_ZDRM;
import org.ejml.dense.row.RandomMatrices_CDRM;
import org.ejml.dense.row.RandomMatrices_DDRM;
import org.ejml.dense.row.RandomMatrices_FDRM;
import org.ejml.dense.row.RandomMatrices_ZDRM;
import org.ejml.dense.row.factory.DecompositionFactory_DDRM;
import org.ejml.dense.row.factory.DecompositionFactory_FDRM;
import org.ejml.dense.row.factory.LinearSolverFactory_CDRM;
import org.ejml.dense.row.factory.LinearSolverFactory_ZDRM;
import org.ejml.sparse.FillReducing;
import org.ejml.sparse.csc.CommonOps_DSCC;
import org.ejml.sparse.csc.CommonOps_FSCC;
import org.ejml.sparse.csc.RandomMatrices_DSCC;
import org.ejml.sparse.csc.RandomMatrices_FSCC;
import org.ejml.sparse.csc.factory.LinearSolverFactory_DSCC;
import org.ejml.sparse.csc.factory.LinearSolverFactory_FSCC;

/** The library has separate code for each precision, with no interface in common. */
public class Driver {
    public static void main(String[] words) {
        Random random = new Random(Data.random(words[0]).nextLong());
        for (int round = 0; round < 8; round++) {
            int size = Integer.parseInt(words[1]) / 4 + round;
            System.out.println(denseD(size, random) + denseF(size, random) + complexZ(size, random)
                    + complexC(size, random) + sparseD(2 * size, random) + sparseF(2 * size, random));
        }
    }

    private static double denseD(int size, Random random) {
        DMatrixRMaj a = RandomMatrices_DDRM.rectangle(size, size, random);
        DMatrixRMaj b = CommonOps_DDRM.transpose(a, null);
        DMatrixRMaj c = CommonOps_DDRM.multTransAB(a, b, null);
        CommonOps_DDRM.multAddTransA(2, a, b, c);
        CommonOps_DDRM.multAddTransB(a, b, c);
        CommonOps_DDRM.multOuter(a, b);
        CommonOps_DDRM.multInner(a, c);
        CommonOps_DDRM.elementMult(c, b);
        CommonOps_DDRM.subtract(c, a, b);
        CommonOps_DDRM.add(2, a, 3, b, c);
        CommonOps_DDRM.divide(c, 7);
        CommonOps_DDRM.pinv(a, b);
        CommonOps_DDRM.invert(a, c);
        CommonOps_DDRM.rref(a, -1, b);
        DecompositionFactory_DDRM.eig(size, true).decompose(a.copy());
        DecompositionFactory_DDRM.qrp(size, size).decompose(a.copy());
        DecompositionFactory_DDRM.cholLDL(size).decompose(CommonOps_DDRM.multTransA(a, a, null));
        return CommonOps_DDRM.sumRows(c, null).get(1) + CommonOps_DDRM.maxCols(c, null).get(1)
                + CommonOps_DDRM.elementMaxAbs(b) + NormOps_DDRM.normF(c) + NormOps_DDRM.inducedP1(c)
                + CommonOps_DDRM.trace(CommonOps_DDRM.kron(CommonOps_DDRM.extract(a, 0, 4, 0, 4), b, null));
    }

    private static double denseF(int size, Random random) {
        FMatrixRMaj a = RandomMatrices_FDRM.rectangle(size, size, random);
        FMatrixRMaj b = CommonOps_FDRM.transpose(a, null);
        FMatrixRMaj c = CommonOps_FDRM.multTransAB(a, b, null);
        CommonOps_FDRM.multAddTransA(2, a, b, c);
        CommonOps_FDRM.multAddTransB(a, b, c);
        CommonOps_FDRM.multOuter(a, b);
        CommonOps_FDRM.multInner(a, c);
        CommonOps_FDRM.elementMult(c, b);
        CommonOps_FDRM.subtract(c, a, b);
        CommonOps_FDRM.add(2, a, 3, b, c);
        CommonOps_FDRM.divide(c, 7);
        CommonOps_FDRM.pinv(a, b);
        CommonOps_FDRM.invert(a, c);
        CommonOps_FDRM.rref(a, -1, b);
        DecompositionFactory_FDRM.eig(size, true).decompose(a.copy());
        DecompositionFactory_FDRM.qrp(size, size).decompose(a.copy());
        DecompositionFactory_FDRM.cholLDL(size).decompose(CommonOps_FDRM.multTransA(a, a, null));
        return CommonOps_FDRM.sumRows(c, null).get(1) + CommonOps_FDRM.maxCols(c, null).get(1)
                + CommonOps_FDRM.elementMaxAbs(b) + NormOps_FDRM.normF(c) + NormOps_FDRM.inducedP1(c)
                + CommonOps_FDRM.trace(CommonOps_FDRM.kron(CommonOps_FDRM.extract(a, 0, 4, 0, 4), b, null));
    }

    private static double complexZ(int size, Random random) {
        ZMatrixRMaj a = RandomMatrices_ZDRM.hermitianPosDef(size, random);
        ZMatrixRMaj b = CommonOps_ZDRM.transposeConjugate(RandomMatrices_ZDRM.rectangle(size, size, random), null);
        ZMatrixRMaj c = a.createLike();
        CommonOps_ZDRM.multTransA(a, b, c);
        CommonOps_ZDRM.multAddTransB(a, b, c);
        CommonOps_ZDRM.scale(2, 1, c);
        CommonOps_ZDRM.add(b, c, c);
        CommonOps_ZDRM.invert(b, c);
        for (var solver : List.of(LinearSolverFactory_ZDRM.chol(size), LinearSolverFactory_ZDRM.qr(size, size))) {
            solver.setA(a.copy());
            solver.solve(b, c);
        }
        return NormOps_ZDRM.normF(c) + CommonOps_ZDRM.elementMaxAbs(c);
    }

    private static double complexC(int size, Random random) {
        CMatrixRMaj a = RandomMatrices_CDRM.hermitianPosDef(size, random);
        CMatrixRMaj b = CommonOps_CDRM.transposeConjugate(RandomMatrices_CDRM.rectangle(size, size, random), null);
        CMatrixRMaj c = a.createLike();
        CommonOps_CDRM.multTransA(a, b, c);
        CommonOps_CDRM.multAddTransB(a, b, c);
        CommonOps_CDRM.scale(2, 1, c);
        CommonOps_CDRM.add(b, c, c);
        CommonOps_CDRM.invert(b, c);
        for (var solver : List.of(LinearSolverFactory_CDRM.chol(size), LinearSolverFactory_CDRM.qr(size, size))) {
            solver.setA(a.copy());
            solver.solve(b, c);
        }
        return NormOps_CDRM.normF(c) + CommonOps_CDRM.elementMaxAbs(c);
    }

    private static double sparseD(int size, Random random) {
        DMatrixSparseCSC a = RandomMatrices_DSCC.symmetricPosDef(size, 0.2f, random);
        DMatrixSparseCSC b = RandomMatrices_DSCC.rectangle(size, size, 4 * size, random);
        DMatrixSparseCSC c = CommonOps_DSCC.add(1, CommonOps_DSCC.mult(a, b, null), 2, a, null, null, null);
        c = CommonOps_DSCC.elementMult(CommonOps_DSCC.transpose(c, null, null), a, null, null, null);
        DMatrixRMaj right = RandomMatrices_DDRM.rectangle(size, 3, random);
        DMatrixRMaj x = CommonOps_DSCC.mult(c, right, null);
        for (var solver : List.of(LinearSolverFactory_DSCC.cholesky(FillReducing.NONE),
                     LinearSolverFactory_DSCC.qr(FillReducing.NONE), LinearSolverFactory_DSCC.lu(FillReducing.NONE))) {
            solver.setA(a.copy());
            solver.solve(right, x);
        }
        return x.get(2) + CommonOps_DSCC.sumCols(c, null).get(1) + CommonOps_DSCC.elementMaxAbs(c);
    }

    private static double sparseF(int size, Random random) {
        FMatrixSparseCSC a = RandomMatrices_FSCC.symmetricPosDef(size, 0.2f, random);
        FMatrixSparseCSC b = RandomMatrices_FSCC.rectangle(size, size, 4 * size, random);
        FMatrixSparseCSC c = CommonOps_FSCC.add(1, CommonOps_FSCC.mult(a, b, null), 2, a, null, null, null);
        c = CommonOps_FSCC.elementMult(CommonOps_FSCC.transpose(c, null, null), a, null, null, null);
        FMatrixRMaj right = RandomMatrices_FDRM.rectangle(size, 3, random);
        FMatrixRMaj x = CommonOps_FSCC.mult(c, right, null);
        for (var solver : List.of(LinearSolverFactory_FSCC.cholesky(FillReducing.NONE),
                     LinearSolverFactory_FSCC.qr(FillReducing.NONE), LinearSolverFactory_FSCC.lu(FillReducing.NONE))) {
            solver.setA(a.copy());
            solver.solve(right, x);
        }
        return x.get(2) + CommonOps_FSCC.sumCols(c, null).get(1) + CommonOps_FSCC.elementMaxAbs(c);
    }
}
