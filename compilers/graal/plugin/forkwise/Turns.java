package forkwise;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** Waits while the other JVMs of a comparison run. compilers/graal/turns.py hands out the turns. */
final class Turns {
    private static final String FOLDER = System.getenv("FORKWISE_TURNS");
    private static final char STEADY = 's';
    private static final char UNSTEADY = 'u';
    private static final char WARM_UP = 'w';

    private final OutputStream ask;
    private final InputStream go;

    Turns() throws IOException {
        ask = FOLDER == null ? null : new FileOutputStream(new File(FOLDER, "ask"));
        go = FOLDER == null ? null : new FileInputStream(new File(FOLDER, "go"));
    }

    void await() throws IOException {
        ask(STEADY);
    }

    /** Waits for a turn. All JVMs go on warming up while any of them is not steady, so all make the same calls. */
    boolean isToWarmUp(boolean isSteady) throws IOException {
        return ask(isSteady ? STEADY : UNSTEADY) == WARM_UP;
    }

    private int ask(char state) throws IOException {
        if (FOLDER == null) {
            return 0;
        }
        ask.write(state);
        int answer = go.read();
        if (answer < 0) {
            throw new IOException("Forkwise, which started this JVM, has ended");
        }
        return answer;
    }
}
