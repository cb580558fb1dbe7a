package forkwise;

/** What the plug-in is asked to do. docs/graal.md lists the same. */
final class Settings {
    /** Whether to fork compilations. Otherwise the plug-in applies its models, if it has any. */
    static final boolean FORK = Boolean.getBoolean("forkwise.fork");
    /** Only methods whose name starts with this are forked. */
    static final String METHODS = System.getProperty("forkwise.methods", "");
    /** For each decision, how many of a method's loops are forked. */
    static final int LOOPS = Integer.getInteger("forkwise.loops", 2);
    /** With this many samples of each fork, a method is compiled again with the best. 0 is never. */
    static final int SETTLE = Integer.getInteger("forkwise.settle", 0);
    /** This many identical forks in place of the real ones, to show what forking costs. */
    static final int COPIES = Integer.getInteger("forkwise.copies", 0);
    /** Without counters the probes only read the clock, to show what that costs. */
    static final boolean COUNTERS = !Boolean.getBoolean("forkwise.clockOnly");

    /** A file with the weights of an inlining network. */
    static final String WEIGHTS = System.getProperty("forkwise.weights");
    /** Without a network, "count" tallies Graal's own answers, and "log" also describes each call. */
    static final String CALLS = System.getProperty("forkwise.calls");
    /** The address of `forkwise serve`, and whether to send it graphs in place of features. */
    static final String SERVER = System.getProperty("forkwise.server");
    static final boolean GRAPHS = Boolean.getBoolean("forkwise.graphs");

    /** The folder for the log. */
    static final String LOG = System.getenv("FORKWISE_TIMINGS");
    static final int SEED = System.getenv().getOrDefault("FORKWISE_SEED", "0").hashCode();

    private Settings() {}
}
