package forkwise;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** What the launcher knows of the plug-in's compilations. It needs nothing of Graal, so it runs on any JVM. */
final class Compiled {
    /** These run after each call of main. */
    static final List<Runnable> AFTER_CALL = new CopyOnWriteArrayList<>();

    /** How many compilations have installed their code. */
    static volatile int installed;

    private Compiled() {}
}
