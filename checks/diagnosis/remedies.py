"""What to do about each mechanism."""

REMEDIES = {
    "shared-state": "The test leaves something behind that it then trips over. Build that state "
    "in a fixture and undo it afterwards.",
    "order-dependence": "Let each test build what it needs and undo what it changes. Mend the "
    "shared fixture or global, and do not pin the order.",
    "clock": "Inject the clock and the time zone, and read the time once.",
    "randomness": "Seed the generator in the test, or assert what holds for every draw. Sort a "
    "set before you compare its order.",
    "unawaited-async": "Await or join the work before you assert on its result.",
    "network": "Replace the service with a fake, or start it in the test on a port of its own.",
    "resource-collision": "Give each test its own temporary folder, and let the system pick its "
    "port (port 0).",
    "fixed-sleep": "Wait for the work itself, or poll the condition (for 5 s, every 50 ms).",
    "load-dependence": "Assert on the work done and not on the time it took, or inject the clock.",
}
