"""CI jobs and runners that really run the tests."""

import os


class Real:
    def __init__(self, story, folder, command, node_modules=None):
        self.story = story
        self.command = command
        (folder / "temp").mkdir()
        self.env = {
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "FLAKEWARDEN_LOCK": str(folder / "door.lock"),
            "TMPDIR": str(folder / "temp"),
            "OUTSIDE": str(folder),
        }
        if node_modules:
            # Above every job's checkout, where an install step would have put it inside.
            for above in (story.hub.folder, folder):
                if not (above / "node_modules").exists():
                    (above / "node_modules").symlink_to(node_modules)
            path = story.environment()["PATH"]
            self.env["PATH"] = f"{node_modules / '.bin'}{os.pathsep}{path}"

    def ci(self, target="main", *flags, **env):
        self.run = self.story.start_ci(target)
        return self.story.job(self.run, ["run", *flags, "--", *self.command], self.env | env)

    def work(self, **env):
        return self.story.work(self.env | env)
