package flakewarden.shared;

import java.io.File;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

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
    public static final String FINISHED = "finished";

    static final Map<String, String> VARIABLES = new HashMap<>(System.getenv()); // before a test changes them
    private static final String FORK = System.nanoTime() + "-" + new Object().hashCode();
    // Classes, and then a test. Only the innermost counts as running.
    private static final ThreadLocal<Deque<List<String>>> NESTING = ThreadLocal.withInitial(ArrayDeque::new);
    // Some engines end a test in another thread than it began in.
    private static final Set<List<String>> OPEN = ConcurrentHashMap.newKeySet();

    private Progress() {}

    /** With no name, it is the class itself that starts. */
    static void begin(String type, String name) {
        List<String> outer = innermost();
        if (outer != null) pause(outer.get(0), outer.get(1));
        NESTING.get().push(Arrays.asList(type, name));
        OPEN.add(Arrays.asList(type, name));
        resume(type, name);
    }

    static void end(String type, String name) {
        OPEN.remove(Arrays.asList(type, name));
        pause(type, name);
        List<String> outer = innermost();
        if (outer != null) resume(outer.get(0), outer.get(1));
    }

    /** JUnit has come to its end, so whatever a runner left open has not crashed. */
    static void finish() {
        OPEN.clear();
        note(FINISHED, "", "{}", null);
    }

    private static List<String> innermost() {
        Deque<List<String>> nesting = NESTING.get();
        while (!nesting.isEmpty() && !OPEN.contains(nesting.peek())) nesting.pop();
        return nesting.peek();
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

    private static void resume(String type, String name) {
        Row subject = subject(type, name);
        Row start = subject.with("start", System.currentTimeMillis() / 1000.0);
        note(name.isEmpty() ? GROUP : TEST, type, subject.toString(), start);
    }

    private static void pause(String type, String name) {
        Row subject = subject(type, name);
        note(DONE, type, subject.toString(), subject.with("done", true));
    }

    private static Row subject(String type, String name) {
        return subject(VARIABLES.get(MODULE), type, name).with("outside", name.isEmpty());
    }

    /** A record names a test's module in place of its file, which Surefire does not know. */
    public static Row subject(Object module, String type, String name) {
        return new Row().with("file", module).with("class", type).with("name", name);
    }

    private static void note(String mark, String type, String rest, Row row) {
        if (!VARIABLES.containsKey(FOLDER)) return;
        try {
            String line = mark + "\t" + type.replaceAll("\\s", " ") + "\t" + rest + "\n";
            Row.append(new File(VARIABLES.get(FOLDER), FORK), line);
            if (row != null) Row.append(new File(VARIABLES.get(RECORD)), row + "\n");
        } catch (RuntimeException refused) {
            // By a test's security manager, say. JUnit 4 would make that a failure of the run.
        }
    }
}
