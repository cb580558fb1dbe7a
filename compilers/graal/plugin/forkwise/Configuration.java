package forkwise;

import jdk.graal.compiler.core.Instrumentation;
import jdk.graal.compiler.core.phases.CommunityCompilerConfiguration;
import jdk.graal.compiler.core.phases.HighTier;
import jdk.graal.compiler.core.phases.LowTier;
import jdk.graal.compiler.core.phases.MidTier;
import jdk.graal.compiler.hotspot.CompilerConfigurationFactory;
import jdk.graal.compiler.hotspot.DefaultInstrumentation;
import jdk.graal.compiler.nodes.StructuredGraph;
import jdk.graal.compiler.nodes.loop.LoopPolicies;
import jdk.graal.compiler.options.OptionValues;
import jdk.graal.compiler.phases.tiers.CompilerConfiguration;
import jdk.graal.compiler.phases.tiers.HighTierContext;
import jdk.graal.compiler.phases.tiers.LowTierContext;
import jdk.graal.compiler.phases.tiers.MidTierContext;
import jdk.vm.ci.code.Architecture;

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
