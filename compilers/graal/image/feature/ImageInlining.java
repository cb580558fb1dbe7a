package forkwise;

import com.oracle.graal.pointsto.meta.AnalysisMethod;
import com.oracle.svm.hosted.FeatureImpl;
import com.oracle.svm.hosted.SVMHost;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.graalvm.nativeimage.hosted.Feature;

/** Gives the builder our policy, and writes what came of it. compilers/graal/image/builder.py reads that. */
public final class ImageInlining implements Feature {
    private final List<String> lines = new ArrayList<>();
    private BeforeAnalysis policy;

    @Override
    public void duringSetup(DuringSetupAccess access) {
        if (!Adviser.IS_ON) {
            return;
        }
        FeatureImpl.DuringSetupAccessImpl setup = (FeatureImpl.DuringSetupAccessImpl) access;
        policy = new BeforeAnalysis(setup.getHostVM(), setup.getBigBang());
        try {
            Field field = SVMHost.class.getDeclaredField("inlineBeforeAnalysisPolicy");
            field.setAccessible(true);
            field.set(setup.getHostVM(), policy);
        } catch (ReflectiveOperationException error) {
            throw new IllegalStateException("Forkwise does not support this builder", error);
        }
    }

    @Override
    public void afterAnalysis(AfterAnalysisAccess access) {
        long methods = 0;
        for (AnalysisMethod method : ((FeatureImpl.AfterAnalysisAccessImpl) access).getUniverse().getMethods()) {
            // A method that is inlined at all its calls does not count, as in the thesis.
            methods += method.isImplementationInvoked() ? 1 : 0;
        }
        lines.add("functions\t" + methods);
        lines.addAll(List.of("asked\t" + Adviser.ASKED, "refused\t" + Adviser.REFUSED, "guarded\t" + Adviser.GUARDED,
                "unanswered\t" + Adviser.UNANSWERED, "nanoseconds\t" + Adviser.SPENT));
        lines.addAll(policy == null ? List.of() : policy.logged());
        write();
    }

    @Override
    public void afterCompilation(AfterCompilationAccess access) {
        lines.add("code_bytes\t" + ((FeatureImpl.AfterCompilationAccessImpl) access).getCodeCache().getCodeAreaSize());
        write();
    }

    private void write() {
        try {
            Files.write(Path.of(System.getProperty("forkwise.figures")), lines);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
