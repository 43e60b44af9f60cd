import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flakewarden.checks import commands as c
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.commands import USAGE, Mistake, forms, quote, read_command, with_known_test
from flakewarden.checks.errors import BadInput

RUN = "https://github.com/acme/shop/actions/runs/7/attempts/1"
HOSTILE = "@everyone | closes #1 <img src=x>"
PIECES = st.sampled_from(
    [*" \n\"'`“”\\[]>=", "<!--", "-->", "```", "=>", "days=3", "7d", "twice", "a.py::t", HOSTILE]
)
NAMES = st.lists(PIECES | st.text(min_size=1, max_size=3), min_size=1, max_size=8).map("".join)
KNOWN = [
    "a.ts > cart > adds",
    "a.ts > cart > adds an item twice",
    "a.ts > pay now > by card",
    "a.ts > pay now > by cash on delivery",
]


@pytest.mark.parametrize(
    ("body", "command"),
    [
        ("/flake", forms.HelpCommand()),
        ("/flake help lease", forms.HelpCommand()),
        ("Thanks!\r\n\r\n  /Flake   APPROVE.\r\nLooks right.", forms.ApproveCommand()),
        ("> /flake approve\n\n/flake adopt <!-- at last -->", forms.AdoptCommand()),
        ("/flake status", forms.StatusCommand()),
        ("/flake status a.ts > it's slow", forms.StatusCommand("a.ts > it's slow")),
        ("/flake release `a.py::t[\\n]`", forms.ReleaseCommand("a.py::t[\\n]")),
        ("/flake renew 7d waiting on #12", forms.RenewCommand("waiting on #12", 7)),
        ("/flake renew dies after 30d of uptime", forms.RenewCommand("dies after 30d of uptime")),
        ("/flake override\nhotfix,\nretries=3", forms.OverrideCommand("hotfix, retries=3")),
        ("/flake move `old/` => “new/”", forms.MoveCommand("old/", "new/")),
        (f"/flake close run={RUN} outage", forms.CloseCommand(None, "outage", RUN)),
        (f"/flake close <{RUN}> outage", forms.CloseCommand(None, "outage", RUN)),
        (
            '/flake close t coverage_lost="the retry path" deleted',
            forms.CloseCommand("t", "deleted", coverage_lost="the retry path"),
        ),
        (
            "/flake close t new idea reset_looks",
            forms.CloseCommand("t", "new idea", reset_looks=True),
        ),
        ("/flake lease t[a b]: slow", forms.LeaseCommand("t[a b]", "slow")),
        ("/flake lease t owner=acme/qa slow", forms.LeaseCommand("t", "slow", "@acme/qa")),
        ("/flake reproduce", forms.ReproduceCommand()),
        (
            '/flake reproduce "a b" twice runs=200 env=TZ="A B" timeout=9s alongside=db '
            "commit=ABCDEF1",
            forms.ReproduceCommand(
                "a b",
                Conditions(runs=200, twice=True, env={"TZ": "A B"}, timeout=9),
                "db",
                "abcdef1",
            ),
        ),
    ],
)
def test_commands(body, command):
    assert read_command(body) == command


@pytest.mark.parametrize(
    "arguments",
    [
        "test_a owner=@author days=14 it's slow, #12",
        "`test_a`  OWNER=author  Days=14d  it's slow, #12",
        "“test_a” 14d it's slow, #12 owner=@author",
        "days = 14 'test_a' it's\r\nslow,\r\n\r\n#12\r\nowner=@author\r\n\r\n> earlier",
        '--owner @author --days 14 "test_a" "it\'s slow, #12"',
        "‘test_a’: owner=@author, it's slow, #12 14D",
    ],
)
def test_a_lease_as_people_type_it(arguments):
    command = with_known_test(read_command(f"/flake lease {arguments}"), ["a.py::test_a"])
    assert command == forms.LeaseCommand("a.py::test_a", "it's slow, #12", "@author", 14, True)


def test_conditions_pasted_from_the_command_line():
    conditions = Conditions(
        runs=200,
        env={"TZ": "Pacific/Chatham", "A": "b c", "EMPTY": ""},
        order_seed=0,
        after=("a.py::t[x]", "a.ts > b c"),
        twice=True,
        load=4,
        copies=3,
        jobs=2,
        timeout=30,
        preload="ci/shim.py",
    )
    command = read_command(f"/flake reproduce --test t {shlex.join(conditions.flags())}")
    assert command == forms.ReproduceCommand("t", conditions)


@pytest.mark.parametrize(
    "body",
    [
        "Type /flake approve to accept.",
        "`/flake approve`",
        "/flakes approve",
        "> /flake approve",
        "> They wrote:\n/flake approve",
        "````\n```\n/flake approve\n```\n````",
        "- Try:\n  ~~~\n  /flake approve",
        "Try:\n\n    /flake approve",
        "<pre>\n/flake approve\n</pre>",
        "<!--\n\n/flake approve\n",
        "Note <!--\n/flake approve\n-->",
    ],
)
def test_a_quoted_command_is_no_command(body):
    assert read_command(body) is None


@pytest.mark.parametrize(
    ("text", "cause", "form"),
    [
        ("leese t slow", "no command 'leese'", "lease"),
        ("approve\n/flake adopt", "2 commands", "approve"),
        ("approve once CI is green", "takes nothing after it", "approve"),
        ("lease", "name is missing", "lease"),
        ("lease t days=3", "reason is missing", "lease"),
        ("lease t <reason>", "reason is missing", "lease"),
        ('lease "t slow', "not closed", "lease"),
        ("lease t day=3 slow", "the nearest is days", "lease"),
        ("lease t days=2w slow", "whole number", "lease"),
        ("lease t days=0 slow", "1 or more", "lease"),
        ("lease t days=2 days=3 slow", "more than once", "lease"),
        ("lease t owner=a@example.com slow", "@user or @org/team", "lease"),
        ("renew owner=@author slow", "no option 'owner'", "renew"),
        ("override", "reason is missing", "override"),
        ("reproduce load=999", "load= must be from 0 to 256, not 999", "reproduce"),
        ("close run=7 outage", "URL of one CI attempt", "close"),
        ("close t gone coverage_lost=the retry path", "in quotes", "close"),
        ("move a -> b", "<old> => <new>", "move"),
        ("reproduce t --setup 'make'", "no shell text", "reproduce"),
        ("reproduce t alongside='stress -c 4'", "a name from the policy", "reproduce"),
        ("reproduce t run=9", "the nearest is runs", "reproduce"),
        ("reproduce t --runs", "no value", "reproduce"),
        ("reproduce t env=HOME=/tmp", "reserved", "reproduce"),
        ("reproduce t preload=../shim.py", "repository's root", "reproduce"),
        ("reproduce t after=-pevil", "should name a test", "reproduce"),
        ("reproduce t commit=main", "hex digits", "reproduce"),
        ("reproduce a.ts > adds it twice", "put the name in quotes", "reproduce"),
        pytest.param("override " + "a " * 6000, "at most 10,000", "override", id="long"),
    ],
)
def test_a_mistake_gets_its_cause_and_the_nearest_form(text, cause, form):
    mistake = read_command(f"/flake {text}")
    assert isinstance(mistake, Mistake)
    assert cause in mistake.cause
    assert mistake.form == USAGE[form].form


@pytest.mark.parametrize(
    ("arguments", "test", "reason", "days"),
    [
        ("a.ts > cart > adds an item twice 7d slow > 5s", KNOWN[1], "slow > 5s", 7),
        ("a.ts > cart > adds an odd race", KNOWN[0], "an odd race", None),
        ("pay now > by card: declined", KNOWN[2], "declined", None),
        ("by cash only at night", KNOWN[3], "only at night", None),
        ('"adds" an item twice', KNOWN[0], "an item twice", None),
    ],
)
def test_an_unquoted_title_ends_where_a_known_one_does(arguments, test, reason, days):
    command = with_known_test(read_command(f"/flake lease {arguments}"), KNOWN)
    assert (command.test, command.reason, command.days) == (test, reason, days)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("a.ts > pay now is slow", "fits 2 tests"),
        ("a.ts > pay now > by card", "reason is missing"),
        ("a.ts > crat > adds slow", "no test on record"),
    ],
)
def test_a_title_that_cannot_be_told_is_refused(arguments, cause):
    with pytest.raises(BadInput, match=cause):
        with_known_test(read_command(f"/flake close {arguments}"), KNOWN)


@settings(deadline=None, derandomize=True)
@given(NAMES)
def test_a_quoted_identity_is_read_back_exactly(test):
    name, known = quote(test), [test, f"{test} slow", test.upper()]
    assert read_command(f"/flake status {name}") == forms.StatusCommand(test)
    assert read_command(f"/flake move {name} => elsewhere") == forms.MoveCommand(test, "elsewhere")
    assert read_command(f"/flake reproduce {name} twice") == forms.ReproduceCommand(
        test, Conditions(twice=True)
    )
    lease = read_command(f"/flake lease {name} 7d broken")
    assert with_known_test(lease, known) == forms.LeaseCommand(test, "broken", None, 7, True)


def test_quoting_leaves_plain_names_and_disarms_hostile_ones():
    assert quote("tests/test_a.py::A::test_b[x-1]") == "tests/test_a.py::A::test_b[x-1]"
    assert quote("a.ts > adds") == '"a.ts > adds"'
    assert quote(HOSTILE) == r'"\u0040everyone | closes \u00231 \u003cimg src=x>"'


@settings(deadline=None, derandomize=True)
@given(st.sampled_from(list(USAGE)), NAMES)
def test_every_command_gets_an_answer(name, text):
    assert isinstance(read_command(f"/flake {name} {text}"), c.Command | Mistake)
