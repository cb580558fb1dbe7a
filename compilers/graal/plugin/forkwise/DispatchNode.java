package forkwise;

import static jdk.vm.ci.code.ValueUtil.asRegister;

import jdk.graal.compiler.asm.amd64.AMD64Address;
import jdk.graal.compiler.asm.amd64.AMD64MacroAssembler;
import jdk.graal.compiler.core.common.LIRKind;
import jdk.graal.compiler.core.common.type.StampFactory;
import jdk.graal.compiler.graph.NodeClass;
import jdk.graal.compiler.lir.LIRInstructionClass;
import jdk.graal.compiler.lir.amd64.AMD64LIRInstruction;
import jdk.graal.compiler.lir.asm.CompilationResultBuilder;
import jdk.graal.compiler.lir.gen.LIRGeneratorTool;
import jdk.graal.compiler.nodeinfo.NodeCycles;
import jdk.graal.compiler.nodeinfo.NodeInfo;
import jdk.graal.compiler.nodeinfo.NodeSize;
import jdk.graal.compiler.nodes.FixedWithNextNode;
import jdk.graal.compiler.nodes.spi.LIRLowerable;
import jdk.graal.compiler.nodes.spi.NodeLIRBuilderTool;
import jdk.vm.ci.amd64.AMD64Kind;
import jdk.vm.ci.code.Register;
import jdk.vm.ci.meta.AllocatableValue;
import jdk.vm.ci.meta.JavaKind;

/**
 * Draws the fork for this call, from a hash of the call's number: taking turns would fall into step with periodic
 * callers. A fork gets eight calls in a row, so that the processor predicts its branches as it would without forks.
 */
@NodeInfo(cycles = NodeCycles.CYCLES_16, size = NodeSize.SIZE_16)
final class DispatchNode extends FixedWithNextNode implements LIRLowerable {
    public static final NodeClass<DispatchNode> TYPE = NodeClass.create(DispatchNode.class);

    private final Counters counters;

    DispatchNode(Counters counters) {
        super(TYPE, StampFactory.forKind(JavaKind.Int));
        this.counters = counters;
    }

    @Override
    public void generate(NodeLIRBuilderTool builder) {
        builder.setResult(
                this, builder.getLIRGeneratorTool().append(new Op(builder.getLIRGeneratorTool(), counters)).result);
    }

    private static final class Op extends AMD64LIRInstruction {
        public static final LIRInstructionClass<Op> TYPE = LIRInstructionClass.create(Op.class);

        @Def private AllocatableValue result;
        @Temp private AllocatableValue pointer;
        @Temp private AllocatableValue scratch;
        private final Counters counters;

        Op(LIRGeneratorTool tool, Counters counters) {
            super(TYPE);
            this.counters = counters;
            result = tool.newVariable(LIRKind.value(AMD64Kind.DWORD));
            pointer = tool.newVariable(LIRKind.value(AMD64Kind.QWORD));
            scratch = tool.newVariable(LIRKind.value(AMD64Kind.DWORD));
        }

        @Override
        public void emitCode(CompilationResultBuilder code, AMD64MacroAssembler asm) {
            Register hash = asRegister(result);
            Register base = asRegister(pointer);
            Register other = asRegister(scratch);
            asm.movq(base, counters.address);
            asm.movl(hash, new AMD64Address(base, Counters.CALLS));
            asm.incrementq(new AMD64Address(base, Counters.CALLS), 1);
            asm.shrl(hash, 3);
            asm.addl(hash, Settings.SEED * 0x632BE5AB + 1);
            asm.imull(hash, hash, 0x9E3779B1);
            asm.movl(other, hash);
            asm.shrl(other, 15);
            asm.xorl(hash, other);
            asm.imull(hash, hash, 0x85EBCA6B);
            asm.movl(other, new AMD64Address(base, Counters.ROTATION));
            asm.addl(hash, other);
            asm.movl(other, counters.forks);
            Stopwatch.multiply(asm, hash, other);
            asm.shrq(hash, 32);
        }
    }
}
