package flakewarden.maven;

import static flakewarden.shared.Reflection.call;
import static flakewarden.shared.Reflection.get;

import flakewarden.shared.Row;
import java.io.File;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One execution of Surefire, or of Failsafe, in one module. */
final class TestRun {
    // All that it says when tests failed and nothing else did. A time-out, an error in the fork and
    // failOnFlakeCount each change this. Surefire 3 omits the first sentence if all were errors.
    private static final Pattern ONLY_TESTS_FAILED = Pattern.compile(
            "(There are test failures\\.)?\\s*(Please refer to|See) .* for the individual test results\\.\\s*"
                    + "((Please refer to|See) dump files.*\\s*)?");
    private static final Pattern CRASHED_CLASS = Pattern.compile("Crashed tests:\\R([\\w.$]+)$(?!\\R[\\w.$]+$)", Pattern.MULTILINE);
    private static final Pattern JAVA_VERSION = Pattern.compile("JAVA_VERSION=\"(1\\.\\d+|\\d+)");

    private final Record record;
    private final Object mojo;
    private final Reports reports;
    private final Forks forks;
    private final long began = System.nanoTime();

    TestRun(Record record, Object mojo, Object project, Object execution) throws Exception {
        this.record = record;
        this.mojo = mojo;
        String name = call(execution, "getGoal") + "@" + call(execution, "getExecutionId");
        reports = new Reports(call(mojo, "getReportsDirectory"), call(project, "getBasedir"), name);
        String java = javaVersion(mojo);
        record.open(java);
        forks = new Forks(record, mojo, project, call(execution, "getVersion"), java);
    }

    static boolean onlyTestsFailed(Throwable error) {
        return error.getClass().getSimpleName().equals("MojoFailureException")
                && error.getCause() == null
                && ONLY_TESTS_FAILED.matcher(String.valueOf(error.getMessage())).matches();
    }

    /** That of the forks, which a toolchain may make another than Maven's own. */
    private static String javaVersion(Object mojo) {
        try {
            String java = get(mojo, "jvm");
            if (java == null) {
                Object manager = get(mojo, "toolchainManager");
                Object session = get(mojo, "session");
                Class<?> type = Class.forName("org.apache.maven.execution.MavenSession");
                Object toolchain = manager.getClass()
                        .getMethod("getToolchainFromBuildContext", String.class, type)
                        .invoke(manager, "jdk", session);
                java = call(toolchain, "getJavaHome") + "/bin/java";
            }
            File home = new File(java).getCanonicalFile().getParentFile().getParentFile();
            Matcher found = JAVA_VERSION.matcher(new String(Files.readAllBytes(new File(home, "release").toPath())));
            if (found.find()) return found.group(1);
        } catch (Exception noOther) {
            // The forks run on Maven's own.
        }
        return System.getProperty("java.specification.version");
    }

    boolean hasFailures() {
        return reports.failed > 0;
    }

    /** Records its results, and whatever shows that they are not the whole story. */
    void end(Throwable error) throws Exception {
        reports.read();
        forks.read();
        List<Row> rows = new ArrayList<>();
        for (Row subject : forks.unfinished) rows.add(subject.with("done", true));
        rows.addAll(reports.rows);
        List<Row> accidents = accidents(error);
        if (!accidents.isEmpty()) {
            for (String[] failure : forks.failures.values()) {
                if (!reports.classes.contains(failure[1])) rows.add(Row.parse(failure[3]));
            }
        } else if (forks.failures.size() > reports.faulty) {
            rows.add(problem("more tests failed than Surefire's XML reports show"));
        } else if (error != null && onlyTestsFailed(error) && !hasFailures()) {
            rows.add(problem("tests failed, and Surefire's XML reports show none of them"));
        }
        rows.addAll(accidents);
        int limit = number("skipAfterFailureCount");
        if (limit > 0 && reports.faulty >= limit && (hasFailures() || reports.skipped > 0)) {
            rows.add(problem("Surefire may have left tests out, as skipAfterFailureCount is " + limit));
        }
        record.write(rows);
    }

    /** The failures of forks that crashed or ran out of time. */
    private List<Row> accidents(Throwable error) {
        String said = error == null ? "" : String.valueOf(error.getMessage());
        int seconds = number("forkedProcessTimeoutInSeconds");
        // Failsafe keeps its error for a later goal.
        boolean isLate = error == null && seconds > 0 && System.nanoTime() - began > seconds * 1e9;
        boolean timedOut = isLate || said.startsWith("There was a timeout");
        List<Row> culprits = new ArrayList<>(forks.culprits);
        Row fault = new Row().with(timedOut ? "hang" : "crash", true);
        if (culprits.isEmpty() && error != null && !onlyTestsFailed(error)) {
            if (!timedOut && !said.contains("without properly saying goodbye")) {
                if (error.getCause() == null) return culprits; // one of its rules, such as failIfNoTests
                Throwable cause = error.getCause();
                fault = new Row().with("type", cause.getClass().getName()).with("message", cause.getMessage());
            }
            Matcher crashed = CRASHED_CLASS.matcher(said);
            culprits.add(forks.group(crashed.find() ? crashed.group(1) : ""));
        }
        List<Row> faults = Collections.singletonList(fault);
        culprits.replaceAll(subject -> subject.with("outcome", "failed").with("faults", faults));
        return culprits;
    }

    private int number(String setting) {
        Integer value = get(mojo, setting);
        return value == null ? 0 : value;
    }

    private static Row problem(String why) {
        return new Row().with("problem", why);
    }
}
