"""Measures Flakewarden beside its baselines, and exits 1 if a target is missed."""

import argparse
import os
import pkgutil
import platform
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context

import psutil

from benchmarks import rows


def main() -> int:
    found = pkgutil.iter_modules(rows.__path__, f"{rows.__name__}.")
    modules = (import_module(one.name) for one in found if "._" not in one.name)
    by_name = {module.NAME: module for module in modules}
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(by_name)}")
    names = parser.parse_args().rows or list(by_name)
    if unknown := [name for name in names if name not in by_name]:
        parser.error(f"no row is called {unknown[0]}: choose from {', '.join(by_name)}")
    memory = psutil.virtual_memory().total / 2**30
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GiB,"
        f" Python {platform.python_version()}"
    )
    missed = False
    for name in names:
        print(f"\n{name}", flush=True)
        began = time.monotonic()
        # In a process of its own, or its garbage collections would walk what earlier rows left.
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            results = process.submit(by_name[name].measure).result()
        for result in results:
            print(result)
            missed |= result.missed
        print(f"{'':10}[{time.monotonic() - began:.0f} s, load {psutil.getloadavg()[0]:.1f}]")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
