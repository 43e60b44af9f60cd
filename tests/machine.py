"""An Actions runner for the stand-in, on which installing Flakewarden costs nothing."""

import os
import shutil
import sys
from pathlib import Path

from flakewarden.bot.demo.standin.steps import Machine
from tests.conftest import ROOT
from tests.jobs import FEW_PLUGINS

ACTION = "acme/tools/deploy/action@v1"


def machine(repo, folder, **variables):
    """It has our action.yml as it is. Its installers give the copy that runs these tests."""
    shutil.copy(ROOT / "deploy/action/action.yml", folder)
    (folder / "install.sh").write_text(f"echo '{sys.executable}'\n")
    (folder / "pipx").write_text('#!/bin/sh\n[ -n "$2" ] || { echo nothing to install; exit 1; }\n')
    (folder / "pipx").chmod(0o755)
    path = os.pathsep.join([str(folder), str(Path(sys.executable).parent), os.environ["PATH"]])
    environ = {"PATH": path, "no_proxy": "127.0.0.1", **FEW_PLUGINS}
    return Machine(repo, variables, {ACTION: folder}, environ)
