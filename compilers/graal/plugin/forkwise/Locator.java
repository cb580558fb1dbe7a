package forkwise;

import jdk.graal.compiler.hotspot.HotSpotGraalCompiler;
import jdk.vm.ci.code.CompiledCode;
import jdk.vm.ci.code.InstalledCode;
import jdk.vm.ci.hotspot.HotSpotCodeCacheProvider;
import jdk.vm.ci.hotspot.HotSpotNmethod;
import jdk.vm.ci.hotspot.HotSpotVMEventListener;
import jdk.vm.ci.runtime.JVMCICompiler;
import jdk.vm.ci.runtime.JVMCICompilerFactory;
import jdk.vm.ci.runtime.JVMCIRuntime;
import jdk.vm.ci.services.JVMCIServiceLocator;

/** Offers the VM a compiler called "forkwise". A VM that is asked for it and lacks the plug-in stops. */
public final class Locator extends JVMCIServiceLocator {
    private static JVMCICompilerFactory graal;
    private static JVMCIRuntime runtime;

    @Override
    protected <S> S getProvider(Class<S> service) {
        if (service == JVMCICompilerFactory.class) {
            return service.cast(new Factory());
        }
        return service == HotSpotVMEventListener.class ? service.cast(new Listener()) : null;
    }

    /**
     * The VM creates the compiler under a lock that compiling needs. With -Xbatch, each method that gets hot meanwhile
     * would wait ten seconds for its code, but nothing waits inside a class initialiser.
     */
    private static final class Created {
        static final Compiler COMPILER = new Compiler((HotSpotGraalCompiler) graal.createCompiler(runtime));
    }

    private static final class Factory implements JVMCICompilerFactory {
        @Override
        public String getCompilerName() {
            return Configuration.NAME;
        }

        @Override
        public void onSelection() {
            for (JVMCICompilerFactory factory : getProviders(JVMCICompilerFactory.class)) {
                if (factory.getCompilerName().equals("graal")) {
                    graal = factory;
                }
            }
            graal.onSelection();
        }

        @Override
        public JVMCICompiler createCompiler(JVMCIRuntime given) {
            runtime = given;
            try {
                return Created.COMPILER;
            } catch (ExceptionInInitializerError error) {
                // The VM would crash on it.
                System.err.println(
                        error.getCause() instanceof IllegalStateException ours ? ours.getMessage() : error.getCause());
                Runtime.getRuntime().halt(1);
                throw error;
            }
        }
    }

    private static final class Listener implements HotSpotVMEventListener {
        @Override
        public void notifyInstall(HotSpotCodeCacheProvider cache, InstalledCode installed, CompiledCode compiled) {
            if (installed instanceof HotSpotNmethod code && Compilation.current() != null) {
                Compilation.current().installed = code;
            }
        }

        @Override
        public void notifyShutdown() {
            Log.write();
        }
    }
}
