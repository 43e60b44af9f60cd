"""Hooks reach the runner through the environment, so they pass through npm, make and the like."""

import json
import os
from collections.abc import Collection, Mapping
from pathlib import Path

from flakewarden.bot.runner.report_files import ReportFiles
from flakewarden.checks.reports import Report
from flakewarden.checks.reports.record import read_record

_INJECTED = Path(__file__).resolve().parent / "injected"
_FOLDER = "FLAKEWARDEN_RECORDS"
_PLUGIN = "flakewarden_pytest"
_PROBE = "flakewarden_hypothesis"
PROPERTIES_FOLDER = "FLAKEWARDEN_PROPERTIES"


class Recording:
    """The results of one command, kept in an empty folder that the caller owns."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()

    @property
    def destination(self) -> dict[str, str]:
        """Sends the results here, whichever recording installed the hooks."""
        return {_FOLDER: str(self._folder)}

    def environment(self, base: Mapping[str, str], runners: Collection[str] = ()) -> dict[str, str]:
        """`base`, with the hooks of these runners added. With none named, those of all."""
        environ = {**base, **self.destination}

        def extend(name: str, separator: str, value: str) -> None:
            environ[name] = separator.join(filter(None, (environ.get(name), value)))

        if not runners or "pytest" in runners:
            extend("PYTHONPATH", os.pathsep, str(self._install_plugin()))
            if environ.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD"):
                extend("PYTEST_PLUGINS", ",", _PLUGIN)
        if not runners:
            for name in ("PYTHONPATH", _FOLDER, *base.keys() & {PROPERTIES_FOLDER}):
                extend("TOX_OVERRIDE", ";", f"testenv.pass_env+={name}")
        if not runners or "jest" in runners or "vitest" in runners:
            preload = json.dumps(str(_INJECTED / "node.cjs"), ensure_ascii=False)
            extend("NODE_OPTIONS", " ", f"--require {preload}")
        if not runners or "playwright" in runners:
            environ.setdefault("PW_TEST_REPORTER", str(_INJECTED / "playwright.cjs"))
        return environ

    def reports(self, files: ReportFiles) -> list[Report]:
        """One for each runner process that the command started, in that order."""
        records = sorted(self._folder.glob("*.jsonl"))
        return [files.identify(read_record(record.read_bytes())) for record in records]

    def _install_plugin(self) -> Path:
        """As an entry point: `-p` would stop pytest wherever a script sets PYTHONPATH anew."""
        site = self._folder / "python"
        metadata = site / f"{_PLUGIN}-1.dist-info"
        metadata.mkdir(parents=True, exist_ok=True)
        (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {_PLUGIN}\nVersion: 1\n")
        (metadata / "entry_points.txt").write_text(f"[pytest11]\n{_PLUGIN} = {_PLUGIN}\n")
        for name in (_PLUGIN, _PROBE):
            (site / f"{name}.py").write_bytes((_INJECTED / f"{name}.py").read_bytes())
        return site
