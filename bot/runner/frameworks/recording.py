"""Has the frameworks that a command starts record their results, and reads the records."""

from collections.abc import Collection, Mapping
from pathlib import Path

from flakewarden.bot.runner.frameworks import FRAMEWORKS
from flakewarden.bot.runner.frameworks.base import RECORDS_FOLDER, Framework
from flakewarden.bot.runner.report_files import ReportFiles
from flakewarden.checks.reports import Report
from flakewarden.checks.reports.record import Stop, read_record


class Recording:
    """The results of one command, kept in an empty folder that the caller owns."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()

    @property
    def destination(self) -> dict[str, str]:
        """Sends the results here, whichever recording installed the hooks."""
        return {RECORDS_FOLDER: str(self._folder)}

    def environment(
        self, base: Mapping[str, str], frameworks: Collection[Framework] = ()
    ) -> dict[str, str]:
        """`base`, with the hooks of these frameworks added. With none named, those of all."""
        env = {**base, **self.destination}
        for framework in frameworks or FRAMEWORKS.values():
            framework.observe(env, self._folder, behind_script=not frameworks)
        return env

    def reports(self, files: ReportFiles, stop: Stop | None = None) -> list[Report]:
        """One for each process of a framework that the command started, in that order."""
        records = sorted(self._folder.glob("*.jsonl"))
        found = [files.identify(read_record(record.read_bytes(), stop)) for record in records]
        return found + [r for one in FRAMEWORKS.values() for r in one.read(self._folder, files)]

    def unhooked(self) -> list[str]:
        """What each hook said that did not fit the version of what it was for."""
        return [
            note.read_text("utf-8", "replace") for note in sorted(self._folder.glob("*.unhooked"))
        ]
