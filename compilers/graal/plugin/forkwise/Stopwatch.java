package forkwise;

import static jdk.vm.ci.amd64.AMD64.rax;
import static jdk.vm.ci.amd64.AMD64.rcx;
import static jdk.vm.ci.amd64.AMD64.rdx;

import jdk.graal.compiler.asm.Label;
import jdk.graal.compiler.asm.amd64.AMD64Address;
import jdk.graal.compiler.asm.amd64.AMD64Assembler.AMD64RMOp;
import jdk.graal.compiler.asm.amd64.AMD64Assembler.ConditionFlag;
import jdk.graal.compiler.asm.amd64.AMD64BaseAssembler.OperandSize;
import jdk.graal.compiler.asm.amd64.AMD64MacroAssembler;
import jdk.vm.ci.code.Register;

/**
 * The machine code of the probes. Its state is in the stack frame, so threads and recursion need no care. It puts back
 * the registers that it uses, so that a fork's registers are allocated as they would be without it.
 */
final class Stopwatch {
    static final int FRAME_BYTES = 48;

    private static final Register[] USED = {rax, rcx, rdx};
    private static final int BEGUN = 24;
    private static final int TOTAL = 32;
    private static final int SEGMENTS = 40;
    /** An outlier takes 2 to the power of this times the mean of all forks, and at least as long as an interruption. */
    private static final int OUTLIER_SHIFT = 4;
    private static final int MIN_OUTLIER_TICKS = 10_000;

    private final AMD64MacroAssembler asm;
    private final AMD64Address frame;

    Stopwatch(AMD64MacroAssembler asm, AMD64Address frame) {
        this.asm = asm;
        this.frame = frame;
    }

    static void multiply(AMD64MacroAssembler asm, Register product, Register factor) {
        AMD64RMOp.IMUL.emit(asm, OperandSize.QWORD, product, factor);
    }

    void start() {
        asm.movslq(slot(TOTAL), 0);
        asm.movslq(slot(SEGMENTS), 0);
        resume();
    }

    void resume() {
        save();
        begin();
    }

    void pause() {
        end();
        restore();
    }

    void stop(Counters counters, int fork) {
        end();
        if (Settings.COUNTERS) {
            count(counters, Counters.cell(fork));
        }
        restore();
    }

    private void count(Counters counters, int cell) {
        Label warm = new Label();
        Label keep = new Label();
        Label done = new Label();
        asm.movq(rcx, counters.address);
        asm.movq(rax, counter(cell + Counters.COLD_CALLS));
        asm.cmpqAndJcc(rax, 0, ConditionFlag.LessEqual, warm, false);
        asm.decrementq(counter(cell + Counters.COLD_CALLS), 1);
        timeNothing(counters);
        asm.jmp(done);

        // The mean includes the outliers, so that it follows a program whose calls grow longer.
        asm.bind(warm);
        asm.movq(rax, slot(TOTAL));
        asm.movq(rdx, counter(Counters.ALL_TICKS));
        asm.addq(rdx, rax);
        asm.movq(counter(Counters.ALL_TICKS), rdx);
        asm.incrementq(counter(Counters.ALL_SAMPLES), 1);
        asm.cmpqAndJcc(rax, MIN_OUTLIER_TICKS, ConditionFlag.Less, keep, false);
        AMD64RMOp.IMUL.emit(asm, OperandSize.QWORD, rax, counter(Counters.ALL_SAMPLES));
        asm.shlq(rdx, OUTLIER_SHIFT);
        asm.cmpqAndJcc(rax, rdx, ConditionFlag.BelowEqual, keep, false);
        asm.movl(rax, 1);
        addAtomically(cell + Counters.REJECTED);
        asm.jmp(done);

        asm.bind(keep);
        asm.movq(rax, slot(TOTAL));
        addAtomically(cell + Counters.TICKS);
        asm.movq(rax, slot(SEGMENTS));
        addAtomically(cell + Counters.SEGMENTS);
        asm.movl(rax, 1);
        addAtomically(cell + Counters.SAMPLES);
        asm.bind(done);
    }

    /** What an empty stretch reads, by which the filters tell a method that is too short. */
    private void timeNothing(Counters counters) {
        asm.movslq(slot(TOTAL), 0);
        begin();
        end();
        asm.movq(rcx, counters.address);
        asm.movq(rax, slot(TOTAL));
        addAtomically(Counters.EMPTY_TICKS);
        asm.movl(rax, 1);
        addAtomically(Counters.EMPTY_SAMPLES);
    }

    private void begin() {
        readClock();
        asm.movq(slot(BEGUN), rax);
        restore();
        asm.lfence();
    }

    private void end() {
        save();
        readClock();
        asm.lfence();
        asm.movq(rdx, slot(BEGUN));
        asm.subq(rax, rdx);
        asm.movq(rdx, slot(TOTAL));
        asm.addq(rax, rdx);
        asm.movq(slot(TOTAL), rax);
        asm.incrementq(slot(SEGMENTS), 1);
    }

    private void readClock() {
        asm.rdtscp();
        asm.shlq(rdx, 32);
        asm.orq(rax, rdx);
    }

    private void addAtomically(int offset) {
        asm.lock();
        asm.xaddq(counter(offset), rax);
    }

    private void save() {
        for (int index = 0; index < USED.length; index++) {
            asm.movq(slot(index * Long.BYTES), USED[index]);
        }
    }

    private void restore() {
        for (int index = 0; index < USED.length; index++) {
            asm.movq(USED[index], slot(index * Long.BYTES));
        }
    }

    private AMD64Address slot(int offset) {
        return new AMD64Address(frame.getBase(), frame.getDisplacement() + offset);
    }

    private static AMD64Address counter(int offset) {
        return new AMD64Address(rcx, offset);
    }
}
