import common.Data;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.mozilla.javascript.Context;
import org.mozilla.javascript.Function;
import org.mozilla.javascript.Scriptable;

public class Driver {
    public static void main(String[] words) throws IOException {
        String source = Files.readString(Path.of("workload.js"));
        try (Context context = Context.enter()) {
            context.setOptimizationLevel(9);
            Scriptable scope = Data.once(() -> {
                Scriptable loaded = context.initStandardObjects();
                context.evaluateString(loaded, source, "workload.js", 1, null);
                return loaded;
            });
            Object[] arguments = {Double.valueOf(words[0]), Double.valueOf(words[1])};
            System.out.println(((Function) scope.get("main", scope)).call(context, scope, scope, arguments));
        }
    }
}
