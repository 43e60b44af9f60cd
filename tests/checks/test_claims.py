import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from flakewarden.checks.identity.trailers import (
    MECHANISMS,
    Claim,
    Claims,
    Move,
    read_claims,
    write_claim,
    write_move,
)

CAUSE, CLOCK = "Flake-cause: a.py::t => a.py", "Flake-mechanism: clock"
OTHER, NETWORK = "Flake-cause: b.py::t => b.py", "Flake-mechanism: network"
CLAIM = Claim("a.py::t", ("a.py",), None, "clock")
PIECES = st.sampled_from([*" \n,\"'`“”\\*@#=>", " @ ", "=>", "<!--", "-->", "```", CAUSE, CLOCK])
NAMES = st.lists(PIECES | st.text(min_size=1, max_size=3), min_size=1, max_size=8).map("".join)
PATHS = NAMES.filter(lambda path: path.isprintable() and "/" not in path and path.strip("."))


@pytest.mark.parametrize(
    "message",
    [
        f"Fix\n\n{CAUSE}\n{CLOCK}\n",
        f"{CLOCK}\r\n{CAUSE}\r\n",
        f"Squash (#4)\n\n* Fix\n\n      {CAUSE}\n      {CLOCK}\n\n* Tidy\n",
        f"* {CAUSE}\n- {CLOCK}\n\n1. {CAUSE}\n2. {CLOCK}",
        "FLAKE-CAUSE :  a.py::t=>./a.py  \nflake-mechanism: Clock.",
        "**Flake-cause:** `a.py::t` => `a.py`\n**Flake-mechanism:** `clock`",
        f'Flake-cause: "a.py::t" =>\n  "a.py"\n{CLOCK}',
        f"{CAUSE}\n\nIt read the time twice.\n\n{CLOCK}",
        f"Handle <!-- in the parser\n\n{CAUSE} <!-- the test -->\n{CLOCK}",
    ],
)
def test_a_claim_is_found_however_it_is_laid_out(message):
    assert read_claims(message) == Claims(fixes=(CLAIM,))


@pytest.mark.parametrize(
    "layout", ["```\n{}\n```", "- a\n  ~~~\n  {}\n", "<!--\n\n{}\n-->", "> {}", "Write {} here"]
)
def test_examples_are_not_claims(layout):
    assert read_claims(layout.format(CAUSE) + "\n\nFlake-free: at last") == Claims()


def test_causes_and_the_fix_commit():
    line = 'Flake-cause: t[a, b] => lib\\a b.py,"c, d.py" , @scope/e.ts @ ABCDEF1'
    assert read_claims(f"{line}\nFlake-mechanism: shared state").fixes == (
        Claim("t[a, b]", ("lib/a b.py", "c, d.py", "@scope/e.ts"), "abcdef1", "shared-state"),
    )


@pytest.mark.parametrize(
    ("lines", "mechanisms"),
    [
        ([CAUSE, OTHER, CLOCK], ["clock", "clock"]),
        ([CAUSE, CLOCK, OTHER], ["clock", "clock"]),
        ([CAUSE, CLOCK, OTHER, NETWORK], ["clock", "network"]),
        ([CLOCK, CAUSE, NETWORK, OTHER], ["clock", "network"]),
        ([CAUSE, CLOCK, "* Another commit", NETWORK, OTHER], ["clock", "network"]),
        ([CAUSE, CLOCK, "* Another commit", OTHER], ["clock"]),
    ],
)
def test_each_claim_takes_its_own_mechanism(lines, mechanisms):
    claims = read_claims("\n".join(lines))
    assert [claim.mechanism for claim in claims.fixes] == mechanisms
    assert len(claims.problems) == 2 - len(mechanisms)


@pytest.mark.parametrize(
    ("message", "problem"),
    [
        (CAUSE, "exactly one Flake-mechanism, and this has 0"),
        (f"{CAUSE}\n{CLOCK}\n{NETWORK}", "and this has 2"),
        (f"{CAUSE}\n{CLOCK}, network", "is not one mechanism"),
        (f"{CAUSE}\nFlake-mechanism: random", "the nearest is randomness"),
        (CLOCK, "no Flake-cause line"),
        (f"Flake-cause: t -> a.py\n{CLOCK}", "expected <test> => <path>"),
        (f'Flake-cause: "t => a.py\n{CLOCK}', "JSON string"),
        (f"Flake-cause: => a.py\n{CLOCK}", "expected <test> => <path>"),
        (f"{CAUSE} => b.py\n{CLOCK}", "JSON string"),
        (f"{CAUSE},\n{CLOCK}", "a path is missing"),
        (f"{CAUSE} @ HEAD~1\n{CLOCK}", "a commit's id"),
        (f"{CAUSE}, ../b.py\n{CLOCK}", "from the repository's root"),
        (f"{CAUSE}, /etc/b.py\n{CLOCK}", "from the repository's root"),
        ("Flake-causes: t => a.py", "Flake-cause"),
        ("Flake-move: a =>", "one new name"),
        ("Flake-move: a => a", "the same"),
        pytest.param(f"Flake-move: a => {'b' * 10_000}", "at most 10,000", id="long"),
    ],
)
def test_a_malformed_trailer_counts_for_nothing(message, problem):
    claims = read_claims(f"Fix\n\n{message}")
    assert (claims.fixes, claims.moves, len(claims.problems)) == ((), (), 1)
    assert claims.problems[0].startswith("line 3: ")
    assert problem in claims.problems[0]


def test_a_flood_of_trailers_is_refused_whole():
    assert read_claims("Flake-move: a => b\n" * 1001) == Claims(
        problems=("line 1001: a message may have at most 1,000 trailers",)
    )


@settings(deadline=None, derandomize=True)
@given(NAMES, NAMES, st.lists(PATHS, min_size=1, max_size=2, unique=True), st.data())
def test_what_is_written_is_read_back(test, new, causes, data):
    assume(test != new)
    fix = data.draw(st.sampled_from([None, "abcdef1"]))
    claim = Claim(test, tuple(causes), fix, data.draw(st.sampled_from(MECHANISMS)))
    move = Move(test, new)
    assert read_claims(f"{write_claim(claim)}\n{write_move(move)}") == Claims((claim,), (move,))


@settings(deadline=None, derandomize=True)
@given(st.sampled_from(["cause", "move", "mechanism"]), NAMES)
def test_no_trailer_raises_or_vanishes(kind, text):
    assert read_claims(f"Flake-{kind}: {text}") != Claims()


def test_a_hostile_name_stays_text_in_a_commit_message():
    written = write_move(Move("@everyone | closes #1 <img src=x>", "fixes GH-2 https://a.example"))
    assert not any(live in written for live in ("@", "#", "<", "GH-2", "://"))


@pytest.mark.parametrize(
    ("old", "new", "identity", "moved"),
    [
        ("a.py::t", "b.py::u", "a.py::t", "b.py::u"),
        ("a.py::t", "b.py::u", "a.py::t[1]", "b.py::u[1]"),
        ("a.py::t", "b.py::u", "a.py::t2", None),
        ("a.py", "b.py", "a.py::t", "b.py::t"),
        ("a.ts > cart", "a.ts > bag", "a.ts > cart > adds", "a.ts > bag > adds"),
        ("old/", "new/deep/", "old/a.py::t", "new/deep/a.py::t"),
        ("old", "new/", "old/a.py::t", "new/a.py::t"),
        ("old/", "./", "old/a.py::t", "a.py::t"),
        ("old/", "new/", "older/a.py::t", None),
        ("a.ts > GET /", "a.ts > home", "a.ts > GET /cart", None),
        ("a.ts › GET /", "a.ts › home", "a.ts › GET /cart", None),
        ("a.ts", "b.ts", "a.ts › t", "b.ts › t"),
        ("a.ts", "b.ts", "[web] › a.ts › t", "[web] › b.ts › t"),
        ("a.ts › o", "a.ts › p", "[web] › a.ts › o › t", "[web] › a.ts › p › t"),
        ("old/", "new/", "[web] › old/a.ts › t", "[web] › new/a.ts › t"),
        ("[web] › old/", "[web] › new/", "[web] › old/a.ts › t", "[web] › new/a.ts › t"),
        ("[web]", "[app]", "[web] › a.ts › t", "[app] › a.ts › t"),
        ("[web] › a.ts", "[web] › b.ts", "[app] › a.ts › t", None),
        ("a.ts", "[app] › b.ts", "[web] › a.ts › t", "[app] › b.ts › t"),
        ("a.ts › t", "a.ts > t", "[web] › a.ts › t", "a.ts > t"),
    ],
)
def test_a_move_renames_a_test_a_file_or_a_folder(old, new, identity, moved):
    assert Move(old, new).apply(identity) == moved
