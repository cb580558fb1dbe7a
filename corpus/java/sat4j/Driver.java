import common.Data;
import java.util.SplittableRandom;
import org.sat4j.core.VecInt;
import org.sat4j.minisat.SolverFactory;
import org.sat4j.specs.ContradictionException;
import org.sat4j.specs.ISolver;
import org.sat4j.specs.TimeoutException;

public class Driver {
    public static void main(String[] words) throws ContradictionException, TimeoutException {
        SplittableRandom random = Data.random(words[0]);
        int variables = Integer.parseInt(words[1]);
        for (int round = 0; round < 6; round++) {
            ISolver solver = SolverFactory.newDefault();
            // A limit in seconds would start a thread.
            solver.setTimeoutOnConflicts(Integer.MAX_VALUE);
            solver.newVar(variables);
            for (int clause = 0; clause < 4.26 * variables; clause++) {
                int[] literals = random.ints(1, variables + 1).distinct().limit(3).toArray();
                for (int index = 0; index < literals.length; index++) {
                    literals[index] *= random.nextBoolean() ? 1 : -1;
                }
                solver.addClause(new VecInt(literals));
            }
            System.out.println(solver.isSatisfiable() + " " + solver.getStat().get("conflicts"));
        }
    }
}
