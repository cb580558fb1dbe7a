package forkwise;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * Calls a program's main method many times in one VM, to time it once it is compiled. The arguments are the number of
 * calls, a file for the result, the main class and its own arguments.
 */
public final class Launcher {
    private static final int FAILED = 70;

    private Launcher() {}

    public static void main(String[] words) throws Throwable {
        int calls = Integer.parseInt(words[0]);
        Method main =
                Class.forName(words[2], true, ClassLoader.getSystemClassLoader()).getMethod("main", String[].class);
        main.setAccessible(true);
        // Every call reads the same input, and a program that reads none never waits for a terminal.
        InputStream input = new BufferedInputStream(System.in) {
            @Override
            public void close() {}
        };
        input.mark(Integer.MAX_VALUE);
        PrintStream out = System.out;
        // One stream for all calls, since a program may keep it.
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        System.setOut(new PrintStream(printed));
        byte[] first = null;
        Turns turns = new Turns();
        SteadyState steady = new SteadyState();
        for (int call = 0; call < calls; call++) {
            boolean isTimed = call >= calls * 2 / 3;
            if (isTimed) {
                turns.await();
            }
            input.reset();
            System.setIn(input);
            printed.reset();
            long started = System.nanoTime();
            try {
                main.invoke(null, (Object) Arrays.copyOfRange(words, 3, words.length));
            } catch (InvocationTargetException error) {
                throw error.getCause();
            }
            if (isTimed) {
                steady.add(System.nanoTime() - started);
            }
            if (first == null) {
                first = printed.toByteArray();
                out.write(first);
                out.flush();
            } else if (!Arrays.equals(first, printed.toByteArray())) {
                fail("call " + (call + 1) + " of main printed something else than the first did.");
            }
            if (Boolean.getBoolean("forkwise.fork")) {
                Unit.INSTALLED.forEach(Unit::endRound);
            }
        }
        // Shutting down is work too, and must not disturb another JVM's last call.
        turns.await();
        steady.write(Path.of(words[1]));
    }

    static void fail(String cause) {
        System.err.println("error: " + cause);
        System.exit(FAILED);
    }
}
