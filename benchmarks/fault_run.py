"""The fault run at full size: `uv run python -m benchmarks.fault_run [--seed N] [--teams N]`."""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from tests.operations.faults import compare
from tests.postgres import running_postgres


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--teams", type=int, default=22)
    parser.add_argument("--kills", type=int, default=8)
    options = parser.parse_args()
    folder, began = Path(tempfile.mkdtemp(prefix="fault-run-")), time.monotonic()
    print(f"The replicas' logs go to {folder}", flush=True)
    with running_postgres(durable=True) as postgres:
        peace, trouble = compare(folder, postgres, within=1200, **vars(options))
    for name, count in sorted(trouble.counts.items()):
        print(f"{count:6} {name}")
    differences = 0
    for number, (calm, rough) in enumerate(zip(peace.rounds, trouble.rounds, strict=True)):
        for team in calm:
            for topic in (topic for topic in calm[team] if calm[team][topic] != rough[team][topic]):
                differences += 1
                print(f"round {number}, {team}, {topic}:")
                print(f"  in peace     {calm[team][topic]}\n  under faults {rough[team][topic]}")
    print(f"{differences} differences after {time.monotonic() - began:.0f} s")
    sys.exit(bool(differences))


if __name__ == "__main__":
    main()
