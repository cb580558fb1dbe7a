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
 * calls, a file for the result, the main class and its own arguments. A comparison may ask for more calls.
 */
public final class Launcher {
    private static final int FAILED = 70;

    private final Method main;
    private final String[] arguments;
    // Every call reads the same input, and a program that reads none never waits for a terminal.
    private final InputStream input = new BufferedInputStream(System.in) {
        @Override
        public void close() {}
    };
    private final PrintStream out = System.out;
    // One stream for all calls, since a program may keep it.
    private final ByteArrayOutputStream printed = new ByteArrayOutputStream();
    private final SteadyState steady = new SteadyState();
    private byte[] first;

    private Launcher(String type, String[] arguments) throws ReflectiveOperationException {
        main = Class.forName(type, true, ClassLoader.getSystemClassLoader()).getMethod("main", String[].class);
        main.setAccessible(true);
        this.arguments = arguments;
        input.mark(Integer.MAX_VALUE);
        System.setOut(new PrintStream(printed));
    }

    public static void main(String[] words) throws Throwable {
        new Launcher(words[2], Arrays.copyOfRange(words, 3, words.length))
                .run(Integer.parseInt(words[0]), Path.of(words[1]));
    }

    static void fail(String cause) {
        System.err.println("error: " + cause);
        System.exit(FAILED);
    }

    private void run(int leastCalls, Path result) throws Throwable {
        Turns turns = new Turns();
        int calls = leastCalls;
        callUntil(calls * 2 / 3);
        while (turns.isToWarmUp(steady.isReached())) {
            callUntil(calls);
            calls = (calls * 3 + 1) / 2;
        }
        int warm = steady.calls();
        while (steady.calls() < calls) {
            callUntil(steady.calls() + 1);
            // After the last call too, because shutting down must not disturb another JVM.
            turns.await();
        }
        steady.write(result, warm);
    }

    private void callUntil(int calls) throws Throwable {
        while (steady.calls() < calls) {
            input.reset();
            System.setIn(input);
            printed.reset();
            int installed = Compiled.installed;
            long started = System.nanoTime();
            try {
                main.invoke(null, (Object) arguments.clone());
            } catch (InvocationTargetException error) {
                throw error.getCause();
            }
            steady.add(System.nanoTime() - started, Compiled.installed != installed);
            checkOutput();
            for (Runnable hook : Compiled.AFTER_CALL) {
                hook.run();
            }
        }
    }

    private void checkOutput() {
        if (first == null) {
            first = printed.toByteArray();
            out.writeBytes(first);
            out.flush();
        } else if (!Arrays.equals(first, printed.toByteArray())) {
            fail("call " + steady.calls() + " of main printed something else than the first did.");
        }
    }
}
