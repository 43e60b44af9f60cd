package flakewarden.maven;

import static flakewarden.shared.Reflection.call;
import static flakewarden.shared.Reflection.get;
import static flakewarden.shared.Reflection.has;
import static flakewarden.shared.Reflection.set;

import flakewarden.shared.Progress;
import flakewarden.shared.Row;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.UUID;

/** Puts our listeners into the forks of one execution, and reads what they noted. */
final class Forks {
    /** By subject, each failure's line. */
    final Map<String, String[]> failures = new LinkedHashMap<>();
    /** What had started and not ended, in any fork. */
    final List<Row> unfinished = new ArrayList<>();
    /** For each fork that died, what is to blame. */
    final List<Row> culprits = new ArrayList<>();

    private final File module;
    private final File folder;

    Forks(Record record, Object mojo, Object project, String surefire, String java) throws Exception {
        module = call(project, "getBasedir");
        // Alike for each execution, since Surefire runs one configuration only once in a build.
        folder = record.file(UUID.nameUUIDFromBytes(module.getPath().getBytes(StandardCharsets.UTF_8)).toString());
        folder.mkdirs();
        if ("0".equals(get(mojo, "forkCount")) || "never".equals(get(mojo, "forkMode"))) return;
        // Our listeners need Java 8, and the oldest Surefires hold the class path in another way.
        if (java.matches("1\\.[0-7]") || !has(mojo, "additionalClasspathElements", String[].class)) return;

        Map<String, String> variables = new HashMap<>();
        if (get(mojo, "environmentVariables") != null) variables.putAll(get(mojo, "environmentVariables"));
        variables.put(Record.FOLDER, ""); // a framework that a test starts is not recorded as well
        variables.put(Progress.RECORD, record.file("jsonl").getPath());
        variables.put(Progress.FOLDER, folder.getPath());
        variables.put(Progress.MODULE, module.getPath());
        variables.put(Progress.SUREFIRE, surefire);
        set(mojo, "environmentVariables", variables);

        File own = new File(Forks.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        String[] theirs = get(mojo, "additionalClasspathElements");
        String[] path = theirs == null ? new String[1] : Arrays.copyOf(theirs, theirs.length + 1);
        path[path.length - 1] = new File(own.getParentFile(), "fork").getPath();
        set(mojo, "additionalClasspathElements", path);
        if (usesOnlyJUnit4(project)) listenToJUnit4(mojo);
    }

    /** TestNG reads the same property, and would refuse our listener. */
    private static boolean usesOnlyJUnit4(Object project) {
        Collection<Object> artifacts = call(project, "getArtifacts");
        Set<String> groups = new HashSet<>();
        for (Object artifact : artifacts) groups.add(call(artifact, "getGroupId"));
        return groups.contains("junit") && !groups.contains("org.testng") && !groups.contains("org.junit.platform");
    }

    private static void listenToJUnit4(Object mojo) {
        Properties properties = get(mojo, "properties") == null ? new Properties() : get(mojo, "properties");
        String theirs = properties.getProperty("listener", "").trim();
        properties.setProperty("listener", theirs + (theirs.isEmpty() ? "" : ",") + "flakewarden.shared.JUnit4Listener");
        set(mojo, "properties", properties);
    }

    void read() throws IOException {
        for (File fork : folder.listFiles()) {
            Map<String, String[]> running = new LinkedHashMap<>();
            for (String line : new String(Files.readAllBytes(fork.toPath()), StandardCharsets.UTF_8).split("\n")) {
                String[] parts = line.split("\t");
                if (!line.endsWith("}") || parts.length < 3) continue;
                if (parts[0].equals(Progress.FAILED)) failures.put(parts[2], parts);
                else if (parts[0].equals(Progress.DONE)) running.remove(parts[2]);
                else if (!parts[0].equals(Progress.FINISHED)) running.put(parts[2], parts);
                else close(running);
            }
            if (!running.isEmpty()) culprits.add(culprit(running.values()));
            close(running);
            Files.delete(fork.toPath());
        }
    }

    private void close(Map<String, String[]> running) {
        for (String subject : running.keySet()) unfinished.add(Row.parse(subject));
        running.clear();
    }

    /** The one test that was running, or else the one class, or else the suite. */
    private Row culprit(Collection<String[]> running) {
        List<String> tests = new ArrayList<>();
        Set<String> classes = new HashSet<>();
        for (String[] one : running) {
            if (one[0].equals(Progress.TEST)) tests.add(one[2]);
            classes.add(one[1]);
        }
        if (classes.size() > 1) return group("");
        return tests.size() == 1 ? Row.parse(tests.get(0)) : group(classes.iterator().next());
    }

    Row group(String type) {
        return (type.isEmpty() ? new Row() : Progress.subject(module, type, "")).with("outside", true);
    }
}
