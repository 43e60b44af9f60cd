package flakewarden.shared;

import java.io.File;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.management.ManagementFactory;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;

/**
 * Notes, inside Surefire's fork, what is running and what has failed.
 *
 * <p>Surefire writes a class's report when the class ends, so it has none for a crash or a hang.
 * The record gets `start` and `done` rows, which outlive a Maven that is killed. The fork's own
 * file gets lines of a mark, a class, a subject and perhaps a result, with tabs between them.
 */
public final class Progress {
    public static final String RECORD = "FLAKEWARDEN_FORK_RECORD";
    public static final String FOLDER = "FLAKEWARDEN_FORK_FOLDER";
    public static final String MODULE = "FLAKEWARDEN_FORK_MODULE";
    public static final String SUREFIRE = "FLAKEWARDEN_FORK_SUREFIRE";
    public static final String TEST = "test";
    public static final String GROUP = "group";
    public static final String DONE = "done";
    public static final String FAILED = "failed";

    private static final boolean IS_WANTED = System.getenv(FOLDER) != null;
    private static final String FORK = IS_WANTED ? ManagementFactory.getRuntimeMXBean().getName() : "";
    // Classes, and then a test. Only the innermost counts as running.
    private static final ThreadLocal<Deque<String[]>> OPEN = ThreadLocal.withInitial(ArrayDeque::new);

    private Progress() {}

    /** With no name, it is the class itself that starts. */
    static void begin(String type, String name) {
        if (!OPEN.get().isEmpty()) pause(OPEN.get().peek());
        OPEN.get().push(new String[] {type, name});
        resume(OPEN.get().peek());
    }

    static void end(String type, String name) {
        OPEN.get().poll();
        pause(new String[] {type, name});
        if (!OPEN.get().isEmpty()) resume(OPEN.get().peek());
    }

    static void fail(String type, String name, Throwable error) {
        Row fault = new Row();
        try {
            StringWriter text = new StringWriter();
            error.printStackTrace(new PrintWriter(text));
            fault = fault.with("type", error.getClass().getName());
            fault = fault.with("message", error.getMessage()).with("text", text.toString().trim());
        } catch (RuntimeException unprintable) {
            // A mock, say. That it failed is still worth noting.
        }
        Row subject = subject(type, name);
        Row result = subject.with("outcome", "failed").with("faults", Collections.singletonList(fault));
        note(FAILED, type, subject + "\t" + result, null);
    }

    private static void resume(String[] one) {
        Row subject = subject(one[0], one[1]);
        Row start = subject.with("start", System.currentTimeMillis() / 1000.0);
        note(one[1].isEmpty() ? GROUP : TEST, one[0], subject.toString(), start);
    }

    private static void pause(String[] one) {
        Row subject = subject(one[0], one[1]);
        note(DONE, one[0], subject.toString(), subject.with("done", true));
    }

    private static Row subject(String type, String name) {
        return subject(System.getenv(MODULE), type, name).with("outside", name.isEmpty());
    }

    /** A record names a test's module in place of its file, which Surefire does not know. */
    public static Row subject(Object module, String type, String name) {
        return new Row().with("file", module).with("class", type).with("name", name);
    }

    private static void note(String mark, String type, String rest, Row row) {
        if (!IS_WANTED) return;
        try {
            String line = mark + "\t" + type.replaceAll("\\s", " ") + "\t" + rest + "\n";
            Row.append(new File(System.getenv(FOLDER), FORK), line);
            if (row != null) Row.append(new File(System.getenv(RECORD)), row + "\n");
        } catch (RuntimeException refused) {
            // By a test's security manager, say. JUnit 4 would make that a failure of the run.
        }
    }
}
