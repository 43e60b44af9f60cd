package flakewarden.shared;

import static flakewarden.shared.Reflection.call;

import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;

/** Follows the JUnit Platform, and names its tests as Surefire does. */
public final class PlatformListener implements TestExecutionListener {
    // A test may start a launcher of its own, on tests that are meant to fail.
    private static final AtomicReference<Object> OUTERMOST = new AtomicReference<>();

    private final Map<Object, String> classes = new ConcurrentHashMap<>();

    public void testPlanExecutionStarted(TestPlan plan) {
        OUTERMOST.compareAndSet(null, this);
    }

    public void testPlanExecutionFinished(TestPlan plan) {
        if (OUTERMOST.compareAndSet(this, null)) Progress.finish();
    }

    public void executionStarted(TestIdentifier node) {
        if (OUTERMOST.get() != this) return;
        Optional<String> parent = call(node, "getParentId");
        Object source = source(node, "ClassSource");
        String type = source != null ? call(source, "getClassName") : parent.map(classes::get).orElse("");
        classes.put(call(node, "getUniqueId"), type);
        if (isFollowed(node)) Progress.begin(type, name(node));
    }

    public void executionFinished(TestIdentifier node, TestExecutionResult result) {
        if (OUTERMOST.get() != this) return;
        String type = classes.remove(call(node, "getUniqueId"));
        if (call(result, "getStatus", "name").equals("FAILED")) {
            Optional<Throwable> error = call(result, "getThrowable");
            Progress.fail(type, name(node), error.orElse(null));
        }
        if (isFollowed(node)) Progress.end(type, name(node));
    }

    private static boolean isFollowed(TestIdentifier node) {
        return Reflection.<Boolean>call(node, "isTest") || source(node, "ClassSource") != null;
    }

    private static String name(TestIdentifier node) {
        if (!Reflection.<Boolean>call(node, "isTest")) return "";
        String legacy = call(node, "getLegacyReportingName");
        if (String.valueOf(Progress.VARIABLES.get(Progress.SUREFIRE)).startsWith("2.")) {
            return legacy.replace("()", "").replace('(', '{').replace(')', '}');
        }
        if (source(node, "MethodSource") == null) return call(node, "getDisplayName");
        return legacy.replaceFirst("\\(\\)$", "");
    }

    private static Object source(TestIdentifier node, String kind) {
        Optional<Object> source = call(node, "getSource");
        return source.filter(one -> one.getClass().getSimpleName().equals(kind)).orElse(null);
    }
}
