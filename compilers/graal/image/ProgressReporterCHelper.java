package com.oracle.svm.hosted;

/** Takes the place of the builder's class, whose C library is not published. It serves only the progress report. */
public final class ProgressReporterCHelper {
    private ProgressReporterCHelper() {}

    public static int getTerminalWindowColumnsClamped() {
        return 120;
    }

    /** The builder takes this as "not known". */
    public static long getPeakRSS() {
        return -1;
    }
}
