package forkwise;

import static jdk.vm.ci.code.ValueUtil.asRegister;

import java.util.ArrayList;
import java.util.List;
import jdk.graal.compiler.asm.Label;
import jdk.graal.compiler.asm.amd64.AMD64Address;
import jdk.graal.compiler.asm.amd64.AMD64Assembler.ConditionFlag;
import jdk.graal.compiler.asm.amd64.AMD64MacroAssembler;
import jdk.graal.compiler.core.common.LIRKind;
import jdk.graal.compiler.core.common.type.StampFactory;
import jdk.graal.compiler.graph.Node;
import jdk.graal.compiler.graph.NodeClass;
import jdk.graal.compiler.graph.NodeInputList;
import jdk.graal.compiler.hotspot.GraalHotSpotVMConfig;
import jdk.graal.compiler.hotspot.amd64.AMD64HotSpotSafepointOp;
import jdk.graal.compiler.lir.LIRFrameState;
import jdk.graal.compiler.lir.LIRInstructionClass;
import jdk.graal.compiler.lir.amd64.AMD64LIRInstruction;
import jdk.graal.compiler.lir.asm.CompilationResultBuilder;
import jdk.graal.compiler.lir.gen.LIRGeneratorTool;
import jdk.graal.compiler.nodeinfo.NodeCycles;
import jdk.graal.compiler.nodeinfo.NodeInfo;
import jdk.graal.compiler.nodeinfo.NodeSize;
import jdk.graal.compiler.nodes.ConstantNode;
import jdk.graal.compiler.nodes.DeoptimizingFixedWithNextNode;
import jdk.graal.compiler.nodes.FixedNode;
import jdk.graal.compiler.nodes.FixedWithNextNode;
import jdk.graal.compiler.nodes.Invoke;
import jdk.graal.compiler.nodes.ReturnNode;
import jdk.graal.compiler.nodes.SafepointNode;
import jdk.graal.compiler.nodes.StructuredGraph;
import jdk.graal.compiler.nodes.UnwindNode;
import jdk.graal.compiler.nodes.ValueNode;
import jdk.graal.compiler.nodes.extended.ForeignCall;
import jdk.graal.compiler.nodes.spi.LIRLowerable;
import jdk.graal.compiler.nodes.spi.NodeLIRBuilderTool;
import jdk.vm.ci.amd64.AMD64;
import jdk.vm.ci.amd64.AMD64Kind;
import jdk.vm.ci.meta.AllocatableValue;

/**
 * Measures a fork's self time: the stopwatch pauses for calls, for the VM's slow paths and for safepoints. Stubs that
 * cannot block, such as array copies, count as the method's own work. A call that deoptimises leaves no sample.
 */
final class Probes {
    private enum Kind { START, PAUSE, RESUME, STOP, POLL }

    private final Counters counters;
    private final GraalHotSpotVMConfig vm;
    private AllocatableValue frame;

    Probes(Counters counters, GraalHotSpotVMConfig vm) {
        this.counters = counters;
        this.vm = vm;
    }

    void insert(StructuredGraph graph, int fork) {
        for (FixedNode node : graph.getNodes().filter(FixedNode.class).snapshot()) {
            if (node instanceof ReturnNode exit) {
                graph.addBeforeFixed(node,
                        probe(graph, Kind.STOP, fork, exit.result() == null ? List.of() : List.of(exit.result())));
            } else if (node instanceof UnwindNode exit) {
                graph.addBeforeFixed(node, probe(graph, Kind.STOP, fork, List.of(exit.exception())));
            } else if (node instanceof Invoke call) {
                pauseAround(node, call.callTarget().arguments(), fork);
            } else if (node instanceof ForeignCall call && call.canDeoptimize()) {
                pauseAround(node, call.getArguments(), fork);
            } else if (node instanceof SafepointNode safepoint) {
                ProbeNode poll = probe(graph, Kind.POLL, fork, List.of());
                poll.setStateBefore(safepoint.stateBefore());
                graph.replaceFixedWithFixed(safepoint, poll);
            }
        }
        graph.addAfterFixed(graph.start(), probe(graph, Kind.START, fork, List.of()));
    }

    private void pauseAround(FixedNode call, List<ValueNode> arguments, int fork) {
        StructuredGraph graph = call.graph();
        graph.addBeforeFixed(call, probe(graph, Kind.PAUSE, fork, arguments));
        // A call with an exception edge goes on in two places.
        for (Node last : call instanceof FixedWithNextNode ? List.<Node>of(call) : call.successors().snapshot()) {
            graph.addAfterFixed((FixedWithNextNode) last, probe(graph, Kind.RESUME, fork, List.of()));
        }
    }

    private ProbeNode probe(StructuredGraph graph, Kind kind, int fork, List<ValueNode> results) {
        List<ValueNode> computed = new ArrayList<>(results);
        computed.removeIf(value -> value instanceof ConstantNode);
        return graph.add(new ProbeNode(this, kind, fork, computed));
    }

    @NodeInfo(cycles = NodeCycles.CYCLES_64, size = NodeSize.SIZE_32)
    private static final class ProbeNode extends DeoptimizingFixedWithNextNode implements LIRLowerable {
        public static final NodeClass<ProbeNode> TYPE = NodeClass.create(ProbeNode.class);

        /** Without these inputs, the scheduler would sink their computation past the probe. */
        @Input private NodeInputList<ValueNode> results;
        private final Probes probes;
        private final Kind kind;
        private final int fork;

        ProbeNode(Probes probes, Kind kind, int fork, List<ValueNode> results) {
            super(TYPE, StampFactory.forVoid());
            this.results = new NodeInputList<>(this, results);
            this.probes = probes;
            this.kind = kind;
            this.fork = fork;
        }

        @Override
        public boolean canDeoptimize() {
            return kind == Kind.POLL;
        }

        @Override
        public void generate(NodeLIRBuilderTool builder) {
            LIRGeneratorTool tool = builder.getLIRGeneratorTool();
            if (probes.frame == null) {
                probes.frame = tool.allocateStackMemory(Stopwatch.FRAME_BYTES, Long.BYTES);
            }
            tool.append(new Op(this, canDeoptimize() ? builder.state(this) : null, tool));
        }
    }

    private static final class Op extends AMD64LIRInstruction {
        public static final LIRInstructionClass<Op> TYPE = LIRInstructionClass.create(Op.class);

        @Alive({OperandFlag.STACK, OperandFlag.UNINITIALIZED}) private AllocatableValue frame;
        @Temp({OperandFlag.REG, OperandFlag.ILLEGAL}) private AllocatableValue scratch;
        @State private LIRFrameState state;
        private final ProbeNode probe;

        Op(ProbeNode probe, LIRFrameState state, LIRGeneratorTool tool) {
            super(TYPE);
            this.probe = probe;
            this.state = state;
            frame = probe.probes.frame;
            scratch = state == null ? AllocatableValue.ILLEGAL : tool.newVariable(LIRKind.value(AMD64Kind.QWORD));
        }

        @Override
        public void emitCode(CompilationResultBuilder code, AMD64MacroAssembler asm) {
            Stopwatch watch = new Stopwatch(asm, (AMD64Address) code.asAddress(frame));
            switch (probe.kind) {
                case START -> watch.start();
                case PAUSE -> watch.pause();
                case RESUME -> watch.resume();
                case STOP -> watch.stop(probe.probes.counters, probe.fork);
                case POLL -> poll(code, asm, watch);
            }
        }

        /** Pausing at every poll would dwarf a loop. So the real poll is made only when the VM has asked for it. */
        private void poll(CompilationResultBuilder code, AMD64MacroAssembler asm, Stopwatch watch) {
            GraalHotSpotVMConfig vm = probe.probes.vm;
            Label asked = new Label();
            Label done = new Label();
            asm.movl(asRegister(scratch), new AMD64Address(AMD64.r15, vm.threadPollingWordOffset));
            asm.testlAndJcc(asRegister(scratch), 1, ConditionFlag.NotZero, asked, false);
            asm.bind(done);
            code.getLIR().addSlowPath(this, () -> {
                asm.bind(asked);
                watch.pause();
                AMD64HotSpotSafepointOp.emitCode(code, asm, vm, false, state, AMD64.r15, asRegister(scratch));
                watch.resume();
                asm.jmp(done);
            });
        }
    }
}
