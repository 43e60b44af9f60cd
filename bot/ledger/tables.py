"""The ledger's tables. Every change here needs a migration."""

import sqlalchemy as sa

from flakewarden.bot.ledger.text import AnyText, Key

metadata = sa.MetaData()

# SQLite numbers rows only in a column that is declared INTEGER.
_Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def _repository(*, primary_key: bool = False) -> sa.Column[int]:
    return sa.Column(
        "repository", _Id, sa.ForeignKey("repositories.id"), primary_key=primary_key, nullable=False
    )


def _text(name: str, *, primary_key: bool = False) -> sa.Column[str]:
    return sa.Column(name, AnyText, primary_key=primary_key, nullable=False)


def _key(name: str, *, primary_key: bool = False) -> sa.Column[str]:
    return sa.Column(name, Key, primary_key=primary_key, nullable=False)


def _revision() -> sa.Column[int]:
    """The repository's revision when the row was last written. `Store` fills it in."""
    return sa.Column("revision", sa.BigInteger)


repositories = sa.Table(
    "repositories",
    metadata,
    sa.Column("id", _Id, primary_key=True, autoincrement=False),
    sa.Column("installation", sa.BigInteger, nullable=False),
    _text("name"),
    _text("default_branch"),
    _text("url"),
    sa.Column("private", sa.Boolean, nullable=False),
    sa.Column("installed", sa.Boolean, nullable=False),
    sa.Column("archived", sa.Boolean, nullable=False, server_default=sa.false()),
    # Rises with each transaction on its part of the ledger.
    sa.Column("revision", sa.BigInteger, nullable=False, server_default=sa.text("0")),
)

# What repositories were called, in lower case. Checks that were posted then link there.
former_names = sa.Table("former_names", metadata, _text("name", primary_key=True), _repository())

# With no foreign key, since an event may wait for GitHub to list its repository.
setbacks = sa.Table(
    "setbacks",
    metadata,
    sa.Column("repository", sa.BigInteger, primary_key=True, autoincrement=False),
    _text("about", primary_key=True),
    _text("why"),
    sa.Column("event_at", sa.BigInteger),  # when its event is due, if it holds one
    _text("value"),
)

# Moments that no repository's lock guards.
marks = sa.Table(
    "marks",
    metadata,
    _text("name", primary_key=True),
    sa.Column("at", sa.BigInteger, nullable=False),
)

# Public keys, kept so that a restart needs no answer from GitHub to accept an upload.
issuer_keys = sa.Table("issuer_keys", metadata, _text("issuer", primary_key=True), _text("key_set"))

tokens = sa.Table(
    "tokens",
    metadata,
    _text("digest", primary_key=True),
    _repository(),
    _text("label"),
    sa.Column("created_at", sa.BigInteger, nullable=False),
)

# A compressed, sorted list of identities, shared by every run that has the same one.
inventories = sa.Table(
    "inventories",
    metadata,
    _repository(primary_key=True),
    _text("digest", primary_key=True),
    sa.Column("tests", sa.LargeBinary, nullable=False),
)

runs = sa.Table(
    "runs",
    metadata,
    sa.Column("id", _Id, primary_key=True),
    _repository(),
    _text("key"),
    _text("head"),
    _text("tree"),
    _key("lane"),
    _text("suite"),
    _key("suite_key"),
    _text("variant"),
    _text("inventory"),
    _text("skipped"),
    _text("facts"),  # a Run, as JSON
    sa.Column("reports", sa.Text),  # the start of each one's digest, to know it if it is replayed
    _revision(),
    sa.UniqueConstraint("repository", "key", name="runs_once"),
    sa.Index("runs_by_revision", "repository", "revision"),
    sa.Index("runs_by_head", "repository", "head"),
    sa.Index("runs_by_tree", "repository", "tree"),
    sa.Index("runs_by_lane", "repository", "lane", "id"),
    sa.Index("runs_by_suite", "repository", "suite_key", "id"),
    sqlite_autoincrement=True,
)

failures = sa.Table(
    "failures",
    metadata,
    sa.Column("number", _Id, primary_key=True),
    _repository(),
    sa.Column("run", _Id, sa.ForeignKey("runs.id"), nullable=False),
    _text("id"),
    _text("test"),
    _key("function"),  # the test without its parameters
    sa.Column("file", AnyText),
    sa.Column("blob", sa.Text),
    sa.Column("line", sa.Integer),
    _text("type"),
    _text("message"),
    _text("text"),
    sa.Column("retried", sa.Boolean, nullable=False),
    sa.Column("ambiguous", sa.Boolean, nullable=False),
    sa.Column("masking", sa.Integer, nullable=False),
    _text("digest"),
    _text("location"),
    sa.Column("wording", sa.Text, nullable=False, server_default=sa.text("''")),
    sa.Column("assertion", sa.Text, nullable=False, server_default=sa.text("''")),
    _text("headline"),
    sa.Column("has_text", sa.Boolean, nullable=False),
    # Its run's lane, until the test is seen to pass again.
    sa.Column("open_in", Key),
    # Set when it went away with no fix in sight; `base` is what its pull request stood on.
    sa.Column("went_away", _Id, sa.ForeignKey("runs.id")),
    sa.Column("base", sa.Text),
    # It has a pass beside it, went away, or is a property's: any verdict may turn on it.
    sa.Column("telling", sa.Boolean, nullable=False),
    _revision(),
    sa.Index("failures_by_run", "run"),
    sa.Index("failures_by_revision", "repository", "revision"),
    sa.Index("failures_by_function", "repository", "function", "telling"),
    sa.Index("failures_still_open", "repository", "open_in"),
    sa.Index("failures_by_departure", "went_away"),
    sa.Index("failures_by_masking", "masking"),
)

# Each test's latest failure that names a file. If none does, any.
last_failures = sa.Table(
    "last_failures",
    metadata,
    _repository(primary_key=True),
    _key("function", primary_key=True),
    _key("test_key", primary_key=True),
    _key("suite_key", primary_key=True),
    _text("suite"),
    _text("test"),
    sa.Column("failure", _Id, sa.ForeignKey("failures.number"), nullable=False),
)

# A pass on a failure's own tree. One is kept for each place that such a pass came from.
passes = sa.Table(
    "passes",
    metadata,
    sa.Column("failure", _Id, sa.ForeignKey("failures.number"), primary_key=True),
    _text("source", primary_key=True),  # a digest
    sa.Column("run", _Id, sa.ForeignKey("runs.id"), nullable=False),
    sa.Index("passes_by_run", "run"),
)

# The tests that a judgement has to look at, with counts that compaction leaves alone.
tallies = sa.Table(
    "tallies",
    metadata,
    _repository(primary_key=True),
    _key("suite_key", primary_key=True),
    _key("test_key", primary_key=True),
    _text("suite"),
    _text("test"),
    sa.Column("runs", sa.Integer, nullable=False),  # without forks', as is the next
    sa.Column("failed", sa.Integer, nullable=False),  # plain breakage too
    # Its Toll, which follows from its failures. Null until they are counted.
    sa.Column("flakes", sa.Integer),
    sa.Column("pulls_blocked", sa.Integer),
    sa.Column("seconds_lost", sa.BigInteger),
)

# Every commit and tree that a pull request has held.
holdings = sa.Table(
    "holdings",
    metadata,
    _repository(primary_key=True),
    _text("object", primary_key=True),
    sa.Column("pull", sa.Integer, primary_key=True, autoincrement=False),
    # With the object, or SQLite would rather go through all of the primary key.
    sa.Index("holdings_by_pull", "repository", "pull", "object"),
)

# Commits whose check has to be judged again.
agenda = sa.Table(
    "agenda",
    metadata,
    _repository(primary_key=True),
    _text("head", primary_key=True),
    sa.Column("at", sa.BigInteger, nullable=False),
    sa.Column("urgency", sa.Integer, nullable=False),
)

# The runner's jobs. `value` is the whole job, as JSON; the other columns are for finding it.
jobs = sa.Table(
    "jobs",
    metadata,
    _repository(primary_key=True),
    _text("id", primary_key=True),
    _text("kind"),
    _text("purpose"),
    _text("state"),
    sa.Column("pull", sa.Integer),
    sa.Column("requested_at", sa.BigInteger, nullable=False),
    sa.Column("telling", sa.Boolean, nullable=False),  # any verdict may turn on it
    _text("value"),
    sa.Index("jobs_by_state", "repository", "state"),
    sa.Index("jobs_telling", "repository", "telling"),
    sa.Index("jobs_by_time", "repository", "kind", "purpose", "requested_at"),
)

# The tests of each job, without their parameters.
job_tests = sa.Table(
    "job_tests",
    metadata,
    _repository(primary_key=True),
    _key("function", primary_key=True),
    _text("job", primary_key=True),
)

# Each suspect as last judged, on a branch or in a pull request. No verdict reads this.
suspects = sa.Table(
    "suspects",
    metadata,
    _repository(primary_key=True),
    _key("lane_key", primary_key=True),
    _key("suite_key", primary_key=True),
    _key("test_key", primary_key=True),
    _text("lane"),
    _text("suite"),
    _text("test"),
    _text("state"),
    sa.Column("owner", AnyText),
    sa.Column("expires_on", sa.Text),
    sa.Column("since", sa.BigInteger, nullable=False),  # when its state last changed
    sa.Column("ends_soon", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("code_owners", AnyText),  # with spaces between
    sa.Column("earlier", sa.Text),  # its identities before its moves, as JSON
)

suspect_changes = sa.Table(
    "suspect_changes",
    metadata,
    sa.Column("number", _Id, primary_key=True),
    _repository(),
    sa.Column("at", sa.BigInteger, nullable=False),
    _text("value"),  # a StateChange, as JSON
    sa.Index("suspect_changes_by_repository", "repository", "number"),
    sqlite_autoincrement=True,
)

# The records of handlers/ports/records.py, as JSON.
records = sa.Table(
    "records",
    metadata,
    _repository(primary_key=True),
    _text("shelf", primary_key=True),
    _key("key", primary_key=True),
    _key("tag"),
    _text("value"),
    sa.Index("records_by_tag", "repository", "shelf", "tag"),
)

# Attempts, with their records and evidence, byte for byte as a runner sent them.
attempt_files = sa.Table(
    "attempt_files",
    metadata,
    _repository(primary_key=True),
    _text("attempt", primary_key=True),
    _key("path_key", primary_key=True),
    _text("path"),
    sa.Column("content", sa.LargeBinary, nullable=False),
)
