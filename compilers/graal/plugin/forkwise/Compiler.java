package forkwise;

import jdk.graal.compiler.api.runtime.GraalJVMCICompiler;
import jdk.graal.compiler.api.runtime.GraalRuntime;
import jdk.graal.compiler.hotspot.HotSpotGraalCompiler;
import jdk.vm.ci.code.CompilationRequest;
import jdk.vm.ci.code.CompilationRequestResult;
import jdk.vm.ci.hotspot.HotSpotCompilationRequest;
import jdk.vm.ci.hotspot.HotSpotCompilationRequestResult;
import jdk.vm.ci.hotspot.HotSpotResolvedJavaMethod;
import jdk.vm.ci.runtime.JVMCICompiler;

/**
 * Graal, with a second chance: a compilation that we changed and that then fails, in any phase, is done again plain.
 */
final class Compiler implements GraalJVMCICompiler {
    private static final CompilationRequestResult PUT_OFF = HotSpotCompilationRequestResult.failure("put off", true);

    private final HotSpotGraalCompiler graal;
    /** Requests with a lower id were made before the last one was answered. */
    private volatile int idleSince;

    Compiler(HotSpotGraalCompiler graal) {
        this.graal = graal;
        String configuration = graal.getGraalRuntime().getCompilerConfigurationName();
        if (!configuration.equals(Configuration.NAME)) {
            throw new IllegalStateException("Forkwise cannot work with graal.CompilerConfiguration=" + configuration);
        }
        if (!graal.getGraalRuntime().getVMConfig().getFlag("UseJVMCICompiler", Boolean.class)) {
            throw new IllegalStateException("error: Forkwise would not be active, as UseJVMCICompiler is off");
        }
        Log.start();
        Inlining.check();
    }

    @Override
    public CompilationRequestResult compileMethod(CompilationRequest request) {
        if (Settings.LOG == null) {
            return compileTwiceAtMost(request);
        }
        // Graal makes hundreds of the JDK's methods hot, and compiling those would take seconds out of a timing. A
        // measured program waits for each compilation, so such requests are Graal's. If not, it asks again.
        boolean putOff = ((HotSpotCompilationRequest) request).getId() < idleSince && Log.isInJdk(request.getMethod());
        CompilationRequestResult result = putOff ? PUT_OFF : compileTwiceAtMost(request);
        idleSince =
                ((HotSpotResolvedJavaMethod) request.getMethod()).allocateCompileId(JVMCICompiler.INVOCATION_ENTRY_BCI);
        return result;
    }

    private CompilationRequestResult compileTwiceAtMost(CompilationRequest request) {
        long started = Log.processorTime();
        Compilation compilation = new Compilation(graal.getGraalRuntime().getVMConfig(), true);
        HotSpotCompilationRequestResult result = compile(request, compilation);
        String cause = result.getFailureMessage();
        // The VM asks again by itself if, say, a class was loaded meanwhile.
        boolean fellBack = cause != null && !result.getRetry() && compilation.isChanged();
        if (fellBack) {
            compilation = new Compilation(compilation.vm, false);
            result = compile(request, compilation);
        }
        if (compilation.installed != null) {
            compilation.finish();
        }
        String outcome = fellBack ? "fell back" : compilation.outcome();
        Log.compiled(request.getMethod(), outcome, cause, compilation, Log.processorTime() - started);
        return result;
    }

    private HotSpotCompilationRequestResult compile(CompilationRequest request, Compilation compilation) {
        Compilation.CURRENT.set(compilation);
        try {
            return (HotSpotCompilationRequestResult) graal.compileMethod(request);
        } finally {
            Compilation.CURRENT.remove();
        }
    }

    @Override
    public boolean isGCSupported(int collector) {
        return graal.isGCSupported(collector);
    }

    @Override
    public GraalRuntime getGraalRuntime() {
        return graal.getGraalRuntime();
    }
}
