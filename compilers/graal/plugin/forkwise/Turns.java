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

    private final OutputStream ask;
    private final InputStream go;

    Turns() throws IOException {
        ask = FOLDER == null ? null : new FileOutputStream(new File(FOLDER, "ask"));
        go = FOLDER == null ? null : new FileInputStream(new File(FOLDER, "go"));
    }

    void await() throws IOException {
        if (FOLDER != null) {
            ask.write('?');
            if (go.read() < 0) {
                throw new IOException("Forkwise, which started this JVM, has ended");
            }
        }
    }
}
