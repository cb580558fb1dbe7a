package forkwise;

import jdk.internal.misc.Unsafe;

/** What the forks of one compilation count. It lies off the heap and is never freed, since old code may still run. */
final class Counters {
    // Offsets of what all forks share.
    static final int CALLS = 0;
    static final int ROTATION = 8;
    static final int ALL_SAMPLES = 16;
    static final int ALL_TICKS = 24;
    static final int EMPTY_SAMPLES = 32;
    static final int EMPTY_TICKS = 40;
    // Offsets within a fork's cell. The first four are its sums.
    static final int SAMPLES = 0;
    static final int REJECTED = 8;
    static final int TICKS = 16;
    static final int SEGMENTS = 24;
    static final int COLD_CALLS = 32;

    private static final int LINE = 64;
    private static final int SUMS = 4;
    /** The first calls of a fork meet empty caches, and are not counted. */
    private static final int FIRST_CALLS = 8;
    private static final Unsafe MEMORY = Unsafe.getUnsafe();

    final int forks;
    final long address;

    Counters(int forks) {
        this.forks = forks;
        long bytes = cell(forks) + LINE;
        long start = MEMORY.allocateMemory(bytes);
        MEMORY.setMemory(start, bytes, (byte) 0);
        address = (start + LINE - 1) / LINE * LINE;
        for (int fork = 0; fork < forks; fork++) {
            set(cell(fork) + COLD_CALLS, FIRST_CALLS);
        }
    }

    static int cell(int fork) {
        return LINE * (fork + 1);
    }

    /** One of a fork's sums, from what {@link #sums} returned. */
    static long sum(long[] sums, int fork, int offset) {
        return sums[SUMS * fork + offset / Long.BYTES];
    }

    long[] sums() {
        long[] sums = new long[SUMS * forks];
        for (int index = 0; index < sums.length; index++) {
            sums[index] = get(cell(index / SUMS) + index % SUMS * Long.BYTES);
        }
        return sums;
    }

    long get(int offset) {
        return MEMORY.getLongVolatile(null, address + offset);
    }

    void set(int offset, long value) {
        MEMORY.putLongVolatile(null, address + offset, value);
    }
}
