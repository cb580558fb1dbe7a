package forkwise;

import jdk.vm.ci.code.CompiledCode;
import jdk.vm.ci.code.InstalledCode;
import jdk.vm.ci.hotspot.HotSpotCodeCacheProvider;
import jdk.vm.ci.hotspot.HotSpotNmethod;
import jdk.vm.ci.hotspot.HotSpotVMEventListener;
import jdk.vm.ci.runtime.JVMCICompiler;
import jdk.vm.ci.runtime.JVMCICompilerFactory;
import jdk.vm.ci.runtime.JVMCIRuntime;
import jdk.vm.ci.services.JVMCIServiceLocator;
import org.graalvm.compiler.hotspot.HotSpotGraalCompiler;

/** Offers the VM a compiler called "forkwise". A VM that is asked for it and lacks the plug-in refuses to start. */
public final class Locator extends JVMCIServiceLocator {
    @Override
    protected <S> S getProvider(Class<S> service) {
        if (service == JVMCICompilerFactory.class) {
            return service.cast(new Factory());
        }
        return service == HotSpotVMEventListener.class ? service.cast(new Listener()) : null;
    }

    private static final class Factory implements JVMCICompilerFactory {
        private JVMCICompilerFactory graal;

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
        public JVMCICompiler createCompiler(JVMCIRuntime runtime) {
            return new Compiler((HotSpotGraalCompiler) graal.createCompiler(runtime));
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
