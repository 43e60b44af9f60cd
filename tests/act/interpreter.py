"""A Python for uv to download. Its own builds are on GitHub, so this one is conda-forge's."""

import json
import platform
import subprocess
import tarfile

from tests.act.machine import NEW


def offered(folder):
    """Packs it, and returns the path of a list of downloads that has only this one."""
    archive, listing = folder / "python.tar.gz", folder / "pythons.json"
    with tarfile.open(archive, "w:gz", compresslevel=0) as packed:
        packed.add(NEW.parent, "python")
    version = subprocess.check_output([NEW / "python", "--version"], text=True).split()[1]
    download = {
        **dict(zip(("major", "minor", "patch"), map(int, version.split(".")), strict=True)),
        "name": "cpython",
        "arch": {"family": platform.machine()},
        "os": "linux",
        "libc": "gnu",
        "url": archive.as_uri(),
    }
    listing.write_text(json.dumps({f"cpython-{version}": download}))
    return str(listing)
