package flakewarden.maven;

import static flakewarden.shared.Reflection.call;
import static flakewarden.shared.Reflection.get;

import flakewarden.shared.Row;
import java.io.File;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.maven.plugin.MojoFailureException;

/** Records a build's tests, and lets the build go on past failures that are under leases. */
final class Build {
    interface Goal {
        void execute() throws Exception;
    }

    private static final List<String> TESTING =
            Arrays.asList("maven-surefire-plugin:test", "maven-failsafe-plugin:integration-test");
    private static final String VERIFYING = "maven-failsafe-plugin:verify";
    private static final List<String> PUBLISHING = Arrays.asList("maven-install-plugin:install", "maven-deploy-plugin:deploy");
    private static final List<String> COMPILING = Arrays.asList("compile", "testCompile", "test-compile");

    /** The goal that a thread is in. Modules may be built in parallel. */
    private static final class Step {
        Object mojo;
        TestRun run;
    }

    private final Record record;
    private final ThreadLocal<Step> steps = new ThreadLocal<>();
    // The modules in which Failsafe has seen tests fail. Its `verify` goal then fails the build.
    private final Set<Object> failedIntegration = ConcurrentHashMap.newKeySet();
    private final Set<Object> begun = ConcurrentHashMap.newKeySet();
    private volatile boolean setAside;
    private volatile boolean kept;

    Build(Record record) {
        this.record = record;
    }

    private static String name(Object execution) {
        return call(execution, "getArtifactId") + ":" + call(execution, "getGoal");
    }

    void execute(Object session, Object execution, Goal goal) throws Exception {
        Object project = call(session, "getCurrentProject");
        String name = name(execution);
        Plan plan = Plan.of(session);
        if (PUBLISHING.contains(name) && System.getenv("FLAKEWARDEN_PLAN") != null) {
            throw new MojoFailureException("flakewarden: a side must not reach a repository, where the other"
                    + " would find it. Stop at `verify`, and use -pl MODULE -am for one module.");
        }
        if (plan != null && plan.leavesOut(call(execution, "getGoal"), TESTING.contains(name), project)) return;
        if (plan != null && name.equals(VERIFYING)) return;

        Step step = new Step();
        Exception error = null;
        steps.set(step);
        try {
            goal.execute();
        } catch (Exception thrown) {
            error = thrown;
        } finally {
            steps.remove();
        }
        if (step.run != null) step.run.end(error);
        boolean hasFailures = step.run != null && step.run.hasFailures();
        if (hasFailures && name.equals(TESTING.get(1))) failedIntegration.add(project);
        if (error == null) return;

        if (name.equals(VERIFYING) && step.mojo != null) {
            File[] otherSummaries = get(step.mojo, "summaryFiles");
            hasFailures = failedIntegration.contains(project) && (otherSummaries == null || otherSummaries.length == 0);
        }
        if (hasFailures && TestRun.onlyTestsFailed(error) && (plan != null || record.areLeased())) {
            setAside = plan == null;
            return;
        }
        kept |= step.run != null || hasFailures;
        if (COMPILING.contains(call(execution, "getGoal"))) recordUncompiled(error);
        throw error;
    }

    /** Called within `execute`, once Maven has configured the goal. */
    void configured(Object event) throws Exception {
        Object execution = call(event, "getExecution");
        Object mojo = call(event, "getMojo");
        Step step = steps.get();
        if (step != null) step.mojo = mojo;
        if (!TESTING.contains(name(execution))) return;
        if (step == null) {
            record.noteUnhooked("this version of Maven, or another extension, keeps ours from running Surefire");
            return;
        }
        Plan plan = Plan.of(call(event, "getSession"));
        if (plan != null) plan.steer(mojo, execution);
        for (String setting : Arrays.asList("skip", "skipTests", "skipExec", "skipITs")) {
            if (Boolean.TRUE.equals(get(mojo, setting))) return;
        }
        try {
            step.run = new TestRun(record, mojo, call(event, "getProject"), execution);
        } catch (RuntimeException unfit) {
            record.noteUnhooked("our extension does not fit Surefire " + call(execution, "getVersion") + ": " + unfit);
        }
    }

    private void recordUncompiled(Throwable error) {
        String details = error instanceof MojoFailureException ? call(error, "getLongMessage") : null;
        String said = (details == null ? String.valueOf(error.getMessage()) : details).trim();
        Row fault = new Row().with("type", error.getClass().getName()).with("message", said);
        record.open(System.getProperty("java.specification.version"));
        record.write(new Row().with("outside", true).with("outcome", "failed").with("faults", Arrays.asList(fault)));
    }

    /** Takes each of Maven's events. */
    void notice(Object event) {
        if (!event.getClass().getSimpleName().endsWith("ExecutionEvent")) return;
        String type = call(event, "getType", "name");
        if (type.equals("ProjectStarted")) begun.add(call(event, "getProject"));
        if (!type.equals("SessionEnded")) return;
        List<Object> projects = call(event, "getSession", "getProjects");
        boolean hasFailed = call(event, "getSession", "getResult", "hasExceptions");
        List<String> unbuilt = new ArrayList<>();
        for (Object project : projects) {
            boolean mayHaveTests = !call(project, "getPackaging").equals("pom");
            if (hasFailed && mayHaveTests && !begun.contains(project)) unbuilt.add(call(project, "getArtifactId"));
        }
        if (!unbuilt.isEmpty()) {
            record.write(new Row().with("problem", "Maven left out modules after one failed: " + String.join(", ", unbuilt)));
        }
        if (setAside && !kept) record.write(new Row().with("set_aside", true));
        record.write(new Row().with("end", true));
    }
}
