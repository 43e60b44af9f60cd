package flakewarden.maven;

import static flakewarden.shared.Reflection.call;
import static flakewarden.shared.Reflection.get;
import static flakewarden.shared.Reflection.set;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Properties;

/** What the harness wants of one run, on a side that it has built. It says so in -D options. */
final class Plan {
    private static final List<String> BUILDING =
            Arrays.asList("compile", "testCompile", "test-compile", "resources", "testResources");

    private final File reports;
    private final List<String> modules; // all, if it is empty
    private final String goal; // of the plugin that has the test; both, if it is empty
    private final String tests; // in Surefire's notation; all, if it is empty

    private Plan(Properties given) {
        reports = new File(given.getProperty("flakewarden.reports"));
        String folders = given.getProperty("flakewarden.modules", "");
        modules = Arrays.asList(folders.isEmpty() ? new String[0] : folders.split(File.pathSeparator));
        goal = given.getProperty("flakewarden.goal", "");
        tests = given.getProperty("flakewarden.tests", "");
    }

    /** Null outside the harness. */
    static Plan of(Object session) {
        Properties given = call(session, "getUserProperties");
        return given.containsKey("flakewarden.reports") ? new Plan(given) : null;
    }

    /** Other goals do run, since tests may need what they set or start. */
    boolean leavesOut(String goal, boolean runsTests, Object project) throws IOException {
        if (goal.equals("compile")) {
            // By this the modules after it find its classes.
            String output = call(project, "getBuild", "getOutputDirectory");
            File classes = new File(output);
            if (classes.isDirectory()) set(call(project, "getArtifact"), "file", classes);
        }
        if (!runsTests) return BUILDING.contains(goal);
        File module = call(project, "getBasedir");
        boolean isElsewhere = !modules.isEmpty() && !modules.contains(module.getCanonicalPath());
        return isElsewhere || !(this.goal.isEmpty() || this.goal.equals(goal));
    }

    /** Set on the plugin itself, as a pom's configuration would overrule an option. */
    void steer(Object mojo, Object execution) {
        set(mojo, "rerunFailingTestsCount", 0);
        set(mojo, "skipAfterFailureCount", 0);
        set(mojo, "disableXmlReport", false);
        // Copies of a run share the worktree.
        set(mojo, "reportsDirectory", reports);
        set(mojo, "tempDir", reports.getName());
        if ("0".equals(get(mojo, "forkCount"))) System.setProperty("user.home", System.getenv("HOME"));
        if (tests.isEmpty()) return;
        List<?> executions = call(execution, "getPlugin", "getExecutions");
        if (executions.size() > 1 && !finds(mojo)) set(mojo, "skipTests", true);
        set(mojo, "test", tests);
        set(mojo, "failIfNoSpecifiedTests", false);
    }

    /** Whether the execution's own includes take in one of the classes. Another may be meant for it. */
    private boolean finds(Object mojo) {
        try {
            Class<?> type = mojo.getClass();
            while (!type.getSimpleName().equals("AbstractSurefireMojo")) type = type.getSuperclass();
            Method scan = type.getDeclaredMethod("scanForTestClasses");
            scan.setAccessible(true);
            List<String> found = call(scan.invoke(mojo), "getClasses");
            return Arrays.stream(tests.split(",")).anyMatch(one -> found.contains(one.split("[$#]")[0]));
        } catch (ReflectiveOperationException | RuntimeException unknown) {
            return true;
        }
    }
}
