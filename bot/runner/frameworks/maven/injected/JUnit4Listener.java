package flakewarden.shared;

import static flakewarden.shared.Reflection.call;

import org.junit.runner.Description;
import org.junit.runner.Result;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;

/** Follows JUnit 4. */
public final class JUnit4Listener extends RunListener {
    public void testStarted(Description test) {
        Progress.begin(part(test, 1), part(test, 0));
    }

    public void testFinished(Description test) {
        Progress.end(part(test, 1), part(test, 0));
    }

    public void testFailure(Failure failure) {
        Object test = call(failure, "getDescription");
        Progress.fail(part(test, 1), part(test, 0), call(failure, "getException"));
    }

    public void testRunFinished(Result result) {
        Progress.finish();
    }

    /** Of "method(class)", or of a class alone. The earliest versions have no getters for these. */
    private static String part(Object test, int index) {
        String shown = call(test, "getDisplayName");
        int at = shown.endsWith(")") ? shown.lastIndexOf('(') : -1;
        if (at < 0) return index == 0 ? "" : shown;
        return index == 0 ? shown.substring(0, at) : shown.substring(at + 1, shown.length() - 1);
    }
}
