"""`flakewarden seal`: the digest of the property corpus."""

import sys
from pathlib import Path

import click

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.properties import property_table, write_working_file
from flakewarden.checks.errors import BadInput


@click.command()
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if the corpus has changed.")
def seal(check: bool) -> None:
    """Write the digest of the property corpus, or check the corpus against it."""
    from flakewarden.bot.runner.properties.corpus import corpus_files, seal_faults
    from flakewarden.checks.gate.policy import POLICY_PATH
    from flakewarden.checks.gate.policy.model import Properties
    from flakewarden.checks.properties.seal import SEAL_PATH, corpus_digest, write_seal

    checkout = Checkout.around(Path.cwd())
    configured = property_table(checkout)
    table = configured or Properties()
    if check and (faults := seal_faults(checkout, table)):
        print(f"flakewarden: {faults[0]}", *faults[1:], sep="\n", file=sys.stderr)
        sys.exit(1)
    files = corpus_files(checkout, table)
    if not files and not (checkout.root / SEAL_PATH).exists() and not (check and configured):
        raise BadInput(
            f"the corpus {table.corpus} has no file that git would track; "
            f"add one, or set `corpus` under [properties] in {POLICY_PATH}"
        )
    if not check:
        write_working_file(checkout, SEAL_PATH, write_seal(files))
    count = f"{len(files):,} file{'s' * (len(files) != 1)} in {table.corpus}"
    print(f"{'The seal holds' if check else f'Wrote {SEAL_PATH}'}: {count}")
    print(f"Digest: {corpus_digest(files)}")
    if not configured:
        print(f"Nothing enforces it until {POLICY_PATH} has a [properties] table.")
