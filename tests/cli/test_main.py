import os
import signal
import subprocess
import sys


def test_an_interrupted_command_exits_130_and_not_as_if_red(project):
    os.mkfifo(pipe := project.root / "message")
    command = [sys.executable, "-P", "-m", "flakewarden", "hook", "commit-msg", pipe]
    # Opening the pipe returns once the command reads it.
    with subprocess.Popen(command, preexec_fn=interruptible) as reading, pipe.open("w"):
        reading.send_signal(signal.SIGINT)
        assert reading.wait() == 130


def interruptible():
    """A shell starts its background jobs with SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
