package flakewarden.maven;

import flakewarden.shared.Progress;
import flakewarden.shared.Row;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import javax.xml.parsers.ParserConfigurationException;
import javax.xml.parsers.SAXParser;
import javax.xml.parsers.SAXParserFactory;
import org.xml.sax.Attributes;
import org.xml.sax.SAXException;
import org.xml.sax.helpers.DefaultHandler;

/** What one execution of Surefire wrote into its reports, as rows. They name tests as ever. */
final class Reports extends DefaultHandler {
    private static final List<String> LAST_TRY = Arrays.asList("failure", "error");
    private static final List<String> EARLIER_TRY =
            Arrays.asList("flakyFailure", "flakyError", "rerunFailure", "rerunError");
    private static final String FORK_NUMBER = "\\$\\{surefire\\.(fork|thread)Number}";

    final List<Row> rows = new ArrayList<>();
    final Set<String> classes = new HashSet<>();
    int failed;
    int faulty; // those that failed on any try
    int skipped;

    private final File folder;
    private final Map<File, Object> before;
    private final File module;
    private final String execution;

    private Row test;
    private boolean isSkipped;
    private List<Row> faults;
    private List<Row> earlier;
    private Row fault;
    private StringBuilder text;
    private boolean inOutput;

    /** Made before the execution, so that an older report is never read as new. */
    Reports(File folder, File module, String execution) throws IOException {
        this.folder = folder;
        this.module = module;
        this.execution = execution;
        before = versions();
    }

    void read() throws IOException, ParserConfigurationException {
        SAXParser parser = null;
        for (Map.Entry<File, Object> report : versions().entrySet()) {
            if (report.getValue().equals(before.get(report.getKey()))) continue;
            try {
                if (parser == null) parser = SAXParserFactory.newInstance().newSAXParser();
                test = fault = null;
                parser.parse(report.getKey(), this);
            } catch (SAXException error) {
                rows.add(new Row().with("problem", report.getKey() + ": not well-formed XML: " + error.getMessage()));
            }
        }
    }

    private Map<File, Object> versions() throws IOException {
        Map<File, Object> found = new TreeMap<>();
        for (File one : folders(folder.getAbsoluteFile())) {
            for (File file : children(one, "TEST-.*\\.xml")) {
                found.put(file, Arrays.asList(Files.getLastModifiedTime(file.toPath()), file.length()));
            }
        }
        return found;
    }

    /** Each fork may have a folder of its own. */
    private static List<File> folders(File pattern) {
        if (!pattern.getPath().contains("${surefire.")) return Arrays.asList(pattern);
        String name = "\\Q" + pattern.getName().replaceAll(FORK_NUMBER, "\\\\E\\\\d+\\\\Q") + "\\E";
        List<File> found = new ArrayList<>();
        for (File parent : folders(pattern.getParentFile())) found.addAll(children(parent, name));
        return found;
    }

    private static List<File> children(File folder, String pattern) {
        File[] found = folder.listFiles((at, name) -> name.matches(pattern));
        return Arrays.asList(found == null ? new File[0] : found);
    }

    @Override
    public void startElement(String uri, String local, String tag, Attributes its) {
        if (tag.equals("testcase")) {
            classes.add(its.getValue("classname"));
            // As a project, so that one test in two executions is not two tests of one name.
            test = Progress.subject(module, its.getValue("classname"), its.getValue("name")).with("project", execution);
            isSkipped = false;
            faults = new ArrayList<>();
            earlier = new ArrayList<>();
        } else if (LAST_TRY.contains(tag) || EARLIER_TRY.contains(tag)) {
            fault = new Row().with("type", its.getValue("type")).with("message", its.getValue("message"));
            text = new StringBuilder();
        }
        isSkipped |= tag.equals("skipped");
        inOutput = tag.startsWith("system-");
    }

    @Override
    public void characters(char[] some, int start, int length) {
        if (fault != null && !inOutput) text.append(some, start, length);
    }

    @Override
    public void endElement(String uri, String local, String tag) {
        inOutput = false;
        if (test == null) return;
        if (LAST_TRY.contains(tag) || EARLIER_TRY.contains(tag)) {
            (LAST_TRY.contains(tag) ? faults : earlier).add(fault.with("text", text.toString().trim()));
            fault = null;
        } else if (tag.equals("testcase")) {
            String outcome = !faults.isEmpty() ? "failed" : isSkipped ? "skipped" : "passed";
            rows.add(test.with("outcome", outcome).with("faults", faults).with("earlier", earlier));
            if (!faults.isEmpty()) failed++;
            if (!faults.isEmpty() || !earlier.isEmpty()) faulty++;
            if (isSkipped) skipped++;
            test = null;
        }
    }
}
