package flakewarden.shared;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** One line of a record: a JSON object, in ASCII. */
public final class Row {
    private final String members;

    public Row() {
        this("");
    }

    private Row(String members) {
        this.members = members;
    }

    /** The row that `toString` gave this text for. */
    public static Row parse(String text) {
        return new Row(text.substring(1, text.length() - 1));
    }

    /** A copy with one more member: a text, a number, a boolean or a list of rows. */
    public Row with(String key, Object value) {
        boolean isBare = value instanceof Number || value instanceof Boolean || value instanceof List;
        String written = isBare ? value.toString() : quoted(value == null ? "" : value.toString());
        return new Row(members + (members.isEmpty() ? "" : ",") + quoted(key) + ":" + written);
    }

    @Override
    public String toString() {
        return "{" + members + "}";
    }

    /** Adds whole lines in one write, since several processes share a record. */
    public static void append(File file, String lines) {
        // Not a channel, which a test that leaves its thread interrupted would close.
        try (OutputStream stream = new FileOutputStream(file, true)) {
            stream.write(lines.getBytes(StandardCharsets.UTF_8));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    private static String quoted(String text) {
        StringBuilder out = new StringBuilder("\"");
        for (char one : text.toCharArray()) {
            if (one >= ' ' && one <= '~' && one != '"' && one != '\\') out.append(one);
            else out.append("\\u").append(Integer.toHexString(0x10000 | one), 1, 5);
        }
        return out.append('"').toString();
    }
}
