package flakewarden.maven;

import flakewarden.shared.Row;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** The record of one Maven process, and its questions to `flakewarden run`. */
final class Record {
    static final String FOLDER = "FLAKEWARDEN_RECORDS";

    private static final long WAIT_FOR_ANSWER_MS = 300_000; // in case `flakewarden run` was killed
    private static final long POLL_MS = 10;

    final File folder;
    private final String stem = System.currentTimeMillis() + "000000-" + UUID.randomUUID();
    private boolean isOpen;
    private int asked;

    private Record(File folder) {
        this.folder = folder;
    }

    /** Null where none is wanted, as in a Maven that a test or a plugin has started. */
    static Record wanted() {
        String name = System.getenv(FOLDER);
        if (name == null || !new File(name).isDirectory()) return null;
        List<Object> processes = ownProcessAndItsParents();
        for (String sign : new File(name).list((at, one) -> one.endsWith(".maven"))) {
            // Java 8 cannot name its parents, so there any other Maven may be one.
            if (processes.isEmpty() || processes.contains(sign.replace(".maven", ""))) return null;
        }
        File sign = new File(name, (processes.isEmpty() ? "some" : processes.get(0)) + ".maven");
        Row.append(sign, "");
        sign.deleteOnExit();
        return new Record(new File(name));
    }

    private static List<Object> ownProcessAndItsParents() {
        List<Object> ids = new ArrayList<>();
        try {
            Class<?> type = Class.forName("java.lang.ProcessHandle");
            for (Object process = type.getMethod("current").invoke(null); process != null; ) {
                ids.add(type.getMethod("pid").invoke(process).toString());
                process = ((Optional<?>) type.getMethod("parent").invoke(process)).orElse(null);
            }
        } catch (ReflectiveOperationException java8) {
            ids.clear();
        }
        return ids;
    }

    File file(String suffix) {
        return new File(folder, stem + "." + suffix);
    }

    /** A build that neither runs tests nor fails to compile leaves no record. */
    synchronized void open(String javaVersion) {
        if (isOpen) return;
        isOpen = true;
        write(new Row().with("runner", "maven").with("runtime", "java" + javaVersion).with("at", stem));
    }

    synchronized void write(Row row) {
        if (isOpen) Row.append(file("jsonl"), row + "\n");
    }

    synchronized void write(List<Row> rows) {
        StringBuilder lines = new StringBuilder();
        for (Row row : rows) lines.append(row).append('\n');
        if (isOpen) Row.append(file("jsonl"), lines.toString());
    }

    void noteUnhooked(String line) {
        File note = new File(folder, "maven.unhooked");
        if (!note.exists()) Row.append(note, line);
    }

    /** Whether every failure so far may be set aside. */
    synchronized boolean areLeased() throws IOException, InterruptedException {
        File listening = new File(folder, "listening");
        if (!listening.exists()) return false;
        asked++;
        Row.append(file(asked + ".ask"), "");
        for (long waited = 0; !file(asked + ".yes").exists(); waited += POLL_MS) {
            if (file(asked + ".no").exists()) return false;
            if (waited > WAIT_FOR_ANSWER_MS || !listening.exists()) return false;
            Thread.sleep(POLL_MS);
        }
        return true;
    }
}
