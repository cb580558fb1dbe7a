package forkwise;

import jdk.vm.ci.code.Architecture;
import org.graalvm.compiler.core.Instrumentation;
import org.graalvm.compiler.core.phases.CommunityCompilerConfiguration;
import org.graalvm.compiler.core.phases.HighTier;
import org.graalvm.compiler.core.phases.LowTier;
import org.graalvm.compiler.core.phases.MidTier;
import org.graalvm.compiler.hotspot.CompilerConfigurationFactory;
import org.graalvm.compiler.hotspot.DefaultInstrumentation;
import org.graalvm.compiler.nodes.StructuredGraph;
import org.graalvm.compiler.nodes.loop.LoopPolicies;
import org.graalvm.compiler.options.OptionValues;
import org.graalvm.compiler.phases.tiers.CompilerConfiguration;
import org.graalvm.compiler.phases.tiers.HighTierContext;
import org.graalvm.compiler.phases.tiers.LowTierContext;
import org.graalvm.compiler.phases.tiers.MidTierContext;

/** The community edition's phases, unchanged and in their order, but run by {@link Compilation}. */
public final class Configuration extends CompilerConfigurationFactory {
    static final String NAME = "forkwise";

    public Configuration() {
        super(NAME, "Graal Community compiler with Forkwise", 1000);
    }

    @Override
    public BackendMap createBackendMap() {
        return new DefaultBackendMap("community");
    }

    @Override
    public Instrumentation createInstrumentation(OptionValues options) {
        return new DefaultInstrumentation();
    }

    @Override
    public CompilerConfiguration createCompilerConfiguration() {
        return new CommunityCompilerConfiguration() {
            @Override
            public HighTier createHighTier(OptionValues options) {
                return new HighTier(options) {
                    @Override
                    public LoopPolicies createLoopPolicies(OptionValues unused) {
                        return new Choices.Policies();
                    }

                    @Override
                    protected void run(StructuredGraph graph, HighTierContext context) {
                        Compilation.begin(graph);
                        Compilation.run(getPhases(), graph, context);
                    }
                };
            }

            @Override
            public MidTier createMidTier(OptionValues options) {
                return new MidTier(options) {
                    @Override
                    public LoopPolicies createLoopPolicies(OptionValues unused) {
                        return new Choices.Policies();
                    }

                    @Override
                    protected void run(StructuredGraph graph, MidTierContext context) {
                        Compilation.run(getPhases(), graph, context);
                    }
                };
            }

            @Override
            public LowTier createLowTier(OptionValues options, Architecture architecture) {
                return new LowTier(options) {
                    @Override
                    protected void run(StructuredGraph graph, LowTierContext context) {
                        Compilation.run(getPhases(), graph, context);
                    }
                };
            }
        };
    }
}
