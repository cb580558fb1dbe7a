import common.Data;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import org.eclipse.jdt.internal.compiler.ClassFile;
import org.eclipse.jdt.internal.compiler.Compiler;
import org.eclipse.jdt.internal.compiler.DefaultErrorHandlingPolicies;
import org.eclipse.jdt.internal.compiler.batch.CompilationUnit;
import org.eclipse.jdt.internal.compiler.classfmt.ClassFileReader;
import org.eclipse.jdt.internal.compiler.classfmt.ClassFormatException;
import org.eclipse.jdt.internal.compiler.env.ICompilationUnit;
import org.eclipse.jdt.internal.compiler.env.INameEnvironment;
import org.eclipse.jdt.internal.compiler.env.NameEnvironmentAnswer;
import org.eclipse.jdt.internal.compiler.impl.CompilerOptions;
import org.eclipse.jdt.internal.compiler.problem.DefaultProblemFactory;

public class Driver {
    private static final String METHOD = """
            int %1$s(java.util.List<String> names, long[][] table, int limit) {
                int total = %2$d;
                for (String name : names) {
                    switch (name.length() %% 3) {
                        case 0: total += name.indexOf("%1$s"); break;
                        case 1: total ^= new StringBuilder(name).append(total).length(); break;
                        default: total = total > limit ? total / 2 : (int) table[total & 7][limit];
                    }
                }
                try { while (total-- > limit) table[0][total] += Math.abs(total * 0.5); }
                catch (RuntimeException error) { return ("failed: " + error + total).hashCode(); }
                names.removeIf(name -> name.length() > limit);
                return total;
            }
            """;

    public static void main(String[] words) {
        String source = Data.once(() -> source(Data.random(words[0]), Integer.parseInt(words[1])));
        CompilerOptions options = new CompilerOptions(Map.of(CompilerOptions.OPTION_Source, "1.8",
                CompilerOptions.OPTION_Compliance, "1.8", CompilerOptions.OPTION_TargetPlatform, "1.8"));
        new Compiler(new Library(), DefaultErrorHandlingPolicies.proceedWithAllProblems(), options, result -> {
            if (result.hasErrors()) {
                throw new IllegalStateException(Arrays.toString(result.getErrors()));
            }
            for (ClassFile file : result.getClassFiles()) {
                System.out.println(Arrays.hashCode(file.getBytes()));
            }
        }, new DefaultProblemFactory(Locale.ROOT))
                .compile(new ICompilationUnit[] {new CompilationUnit(source.toCharArray(), "Made.java", "UTF-8")});
    }

    private static String source(SplittableRandom random, int methods) {
        StringBuilder source = new StringBuilder("class Made {\n");
        for (int method = 0; method < methods; method++) {
            source.append(METHOD.formatted(Data.word(random) + method, random.nextInt(1000)));
        }
        return source.append("}").toString();
    }

    /** The running JDK's classes. */
    private static final class Library implements INameEnvironment {
        private static final Map<String, byte[]> FILES = new HashMap<>();

        @Override
        public NameEnvironmentAnswer findType(char[][] name) {
            return findType(name[name.length - 1], Arrays.copyOf(name, name.length - 1));
        }

        @Override
        public NameEnvironmentAnswer findType(char[] type, char[][] folders) {
            String path = "";
            for (char[] folder : folders) {
                path += new String(folder) + "/";
            }
            byte[] bytes = FILES.computeIfAbsent(path + new String(type) + ".class", Library::read);
            try {
                return bytes.length == 0 ? null : new NameEnvironmentAnswer(new ClassFileReader(bytes, type), null);
            } catch (ClassFormatException error) {
                throw new IllegalStateException(error);
            }
        }

        @Override
        public boolean isPackage(char[][] parent, char[] name) {
            return Character.isLowerCase(name[0]) && (parent != null || new String(name).equals("java"));
        }

        @Override
        public void cleanup() {}

        private static byte[] read(String path) {
            try (InputStream file = ClassLoader.getSystemResourceAsStream(path)) {
                return file == null ? new byte[0] : file.readAllBytes();
            } catch (IOException error) {
                throw new IllegalStateException(error);
            }
        }
    }
}
