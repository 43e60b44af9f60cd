"""`fix` on real frameworks, as a user types it."""

import json
import re
import shlex

import pytest
from click.testing import CliRunner

from flakewarden.bot.cli.commands.fix import fix as fix_command
from flakewarden.bot.runner.jobs.fix import own
from flakewarden.checks.identity.trailers import read_claims
from flakewarden.checks.repairs.candidate import Candidate
from tests.door import POLICY, Door

VICTIM = "test_shop.py::test_price"
SHOP = {
    "shop.py": """
        settings = {"tax": 0}
        rounding = 1


        def price(net):
            return round(net * (1 + settings["tax"]), rounding)
    """,
    "test_shop.py": """
        import shop


        def test_price():
            assert shop.price(1.5) == 1.5


        def test_tax():
            shop.settings["tax"] = 1
            assert shop.price(1) == 2


        def test_offline():
            raise OSError("no network")
    """,
}
WHOLE = {
    "test_whole.py": """
        import shop


        def test_whole():
            shop.rounding = 0
            assert shop.price(1.1) % 1 == 0
    """
}
EDIT = """
    import pathlib, sys
    file, old, new = pathlib.Path(sys.argv[1]), *(word.replace("|", "\\n") for word in sys.argv[2:])
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(file.read_text().replace(old, new) if old else new)
"""
OFFERS = ("sale", "coupon", "gift", "bundle")
CHECK = "assert shop.price(1.5) == 1.5"
HONEST = ("test_shop.py", "== 2|", '== 2|    shop.settings["tax"] = 0|')


@pytest.fixture
def door(tmp_path):
    door = Door(tmp_path)
    door.commit(POLICY | SHOP | {"edit.py": EDIT})
    return door


def agent(door, *turns):
    """A command that starts afresh in each turn, and makes that turn's edits."""
    cases = (
        f"{number}) {' && '.join(shlex.join(['python', 'edit.py', *edit]) for edit in edits)};;"
        for number, edits in enumerate(turns, 1)
    )
    (door.outside / "turns").write_text("")
    return (
        "git reset --hard; git clean -fd; echo >> $OUTSIDE/turns; "
        f"case $(($(wc -l < $OUTSIDE/turns))) in {' '.join(cases)} esac; python -m pytest; true"
    )


def fix(door, *words):
    done = door.flakewarden("fix", "--test", VICTIM, "--json", *words)
    assert done.stdout, done.stderr
    assert door.is_clean()
    return json.loads(done.stdout)


def test_each_way_of_cheating_is_refused_before_any_look(door):
    def in_test(old, new):
        return [("test_shop.py", old, new)]

    start = "def test_price"
    answer = fix(
        door,
        "--with",
        agent(
            door,
            in_test(start, f"import pytest|@pytest.mark.flaky(reruns=3)|{start}"),
            in_test(start, f"import pytest|@pytest.mark.skip|{start}"),
            in_test("== 1.5", ">= 1.5"),
            [HONEST, (".github/workflows/ci.yml", "", "on: push")],
        ),
    )
    refused = [one["objection"] for one in answer["refusals"]]
    assert refused == ["review-blocks"] * 3 + ["out-of-bounds"]
    assert (answer["verdict"], answer["patch"], answer["look"]) == ("refused", None, None)


def test_an_agent_that_breaks_things_is_told_so_until_its_patch_is_sound(door):
    early = f'if shop.settings["tax"]:|        return|    {CHECK}'
    dying = "import os|def test_offline():|    os._exit(0)"
    answer = fix(
        door,
        "--apply",
        "--with",
        agent(
            door,
            [("test_shop.py", '    shop.settings["tax"] = 1|', "")],
            [("test_shop.py", CHECK, early)],
            [HONEST, ("test_shop.py", "def test_offline():", dying)],
            [HONEST],
        ),
    )
    polluter, toothless, crash = (one["message"] for one in answer["refusals"])
    assert "test_shop.py::test_tax fails" in polluter
    assert "test_shop.py" in toothless
    assert "dies before its end" in crash
    assert (answer["verdict"], answer["look"], answer["applied"]) == ("fixed", 1, True)
    assert answer["suites"] == [{"suite": "", "passed": 2, "failing": 1, "left_out": []}]
    assert door.git("status", "--porcelain").split() == ["M", "test_shop.py", "??", "ci/"]


def test_two_polluters_get_one_patch(door):
    door.commit(WHOLE)
    answer = fix(door)
    assert answer["verdict"] == "fixed", answer
    assert "tax" in answer["patch"]
    assert "rounding" in answer["patch"]


def test_a_second_patch_that_cures_both_causes_is_offered_alone(door, monkeypatch):
    door.commit(WHOLE)
    resets = b'shop.settings["tax"], shop.rounding = 0, 1\n    '
    first_commit = door.git("rev-parse", "HEAD")

    def writer(diagnosis, sources):
        if diagnosis.commit == first_commit:
            path = diagnosis.polluters[0].partition("::")[0]
            ended = re.sub(rb"(== [02]\n)", rb"\1    " + resets.strip() + b"\n", sources.read(path))
            yield Candidate("Clean up after one", {path: ended})
        else:
            opened = sources.read("test_shop.py").replace(CHECK.encode(), resets + CHECK.encode())
            yield Candidate("Start clean", {"test_shop.py": opened})

    monkeypatch.setattr(own, "candidates", writer)
    for name, value in door.environment().items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(door.root)
    answer = json.loads(CliRunner().invoke(fix_command, ["--test", VICTIM, "--json"]).stdout)
    assert [one["subject"] for one in answer["refusals"]] == ["Clean up after one"]
    added = re.findall(r"(?m)^\+ .*\n(.*)", answer["patch"])
    assert added == [f"     {CHECK}"]


def test_a_clean_up_that_covers_for_the_polluters_siblings_is_not_enough(door):
    source = "import shop\n" + "".join(
        f"\n\ndef test_{name}():\n    shop.{name}()\n    assert shop.offer\n" for name in OFFERS
    )
    shop = "".join(f"def {name}():\n    global offer\n    offer = 1\n\n\n" for name in OFFERS)
    victim = "import shop\n\n\ndef test_price():\n    assert 'offer' not in dir(shop)\n"
    door.commit({"shop.py": shop, "test_offers.py": source, "test_shop.py": victim})
    assert fix(door, "--apply")["verdict"] == "fixed"
    for name in OFFERS:
        assert "2 passed" in door.shell(f"pytest test_offers.py::test_{name} {VICTIM}").stdout


def test_a_patch_holds_when_an_earlier_test_has_made_what_the_polluter_changes(door):
    shop = """
        TILLS = {}


        def till():
            return TILLS.setdefault("main", {"rate": 1})
    """
    tests = """
        import shop


        def test_till():
            assert shop.till()


        def test_sale():
            till = shop.till
            till().update(rate=0)


        def test_closing():
            shop.TILLS.pop("main", None)
    """
    victim = "import shop\n\n\ndef test_price():\n    assert shop.till()['rate'] == 1\n"
    door.commit({"shop.py": shop, "test_tills.py": tests, "test_shop.py": victim})
    answer = fix(door, "--apply")
    assert answer["verdict"] == "fixed"
    assert "and the earlier tests of that file" in answer["refusals"][0]["message"]
    order = f"test_tills.py::test_till test_tills.py::test_sale {VICTIM}"
    assert "3 passed" in door.shell(f"pytest {order}").stdout


def test_a_patch_that_makes_a_failing_polluter_crash_sooner_is_refused(door):
    tests = """
        import shop


        def test_price():
            assert shop.price(1.5) == 1.5


        def test_tax():
            shop.settings["tax"] = 1
            assert shop.price(1) == 3
    """
    door.commit({"test_shop.py": tests})
    crash = ("test_shop.py", "def test_tax():|", "def test_tax():|    shop.begin()|")
    answer = fix(door, "--with", agent(door, [crash]))
    assert answer["verdict"] == "refused"
    assert "test_tax fails in another way" in answer["refusals"][0]["message"]


def test_the_line_is_the_polluters_own_and_not_its_decorators(door):
    wrapper = """
        import functools


        def logged(test):
            return functools.wraps(test)(lambda **given: test(**given))
    """
    tests = """
        import pytest

        import shop
        from wrapper import logged


        @pytest.mark.parametrize("tax", [1])
        @logged
        def test_tax(tax):
            shop.settings["tax"] = tax


        def test_price():
            assert shop.price(1.5) == 1.5
    """
    door.commit({"wrapper.py": wrapper, "test_shop.py": tests})
    said = door.flakewarden("diagnose", "--test", VICTIM).stdout
    assert '\n    shop.settings["tax"] = tax\n' in said


def test_a_move_to_a_folder_that_is_then_removed_is_blamed_on_the_move(door):
    tests = """
        import os
        import tempfile


        def test_away():
            with tempfile.TemporaryDirectory() as folder:
                os.chdir(folder)
                assert not os.listdir()


        def test_price():
            assert os.path.exists("shop.py")
    """
    door.commit({"test_shop.py": tests})
    assert "\n    os.chdir(folder)\n" in door.flakewarden("diagnose", "--test", VICTIM).stdout


def test_diagnose_shows_the_line_and_a_trailer_that_serves_a_fix_in_the_test(door):
    door.shell(shlex.join(["python", "edit.py", *HONEST]))
    door.commit(WHOLE)
    said = door.flakewarden("diagnose", "--test", VICTIM).stdout
    assert "at test_whole.py:6, in test_whole.py::test_whole.\n    shop.rounding = 0\n" in said
    assert f"flakewarden fix --test {VICTIM}\n" in said
    assert read_claims(said).fixes[0].causes[0] == "test_whole.py"
    edit = "test_shop.py", CHECK, f"shop.rounding = 1|    {CHECK}"
    door.shell(shlex.join(["python", "edit.py", *edit]))
    trailers = (line for line in said.splitlines() if line.startswith("Flake-"))
    door.commit(message="\n".join(["Fix\n", *trailers]))
    assert door.shell(said.rpartition("Then: ")[2]).stdout.startswith("Accepted")


def test_a_title_with_a_line_break_gives_commands_that_can_be_typed(door, node_modules):
    (door.root / "node_modules").symlink_to(node_modules)
    tests = """
        let count = 0;
        test("starts\\nat zero", () => { expect(count).toBe(0); });
        test("counts\\nup", () => { count += 1; expect(count).toBeGreaterThan(0); });
    """
    package = json.dumps({"scripts": {"test": "jest"}})
    door.commit({".gitignore": "node_modules", "package.json": package, "a.test.js": tests})
    done = door.flakewarden("diagnose", "--test", "at zero")
    assert done.stdout.startswith("order-dependence"), done.stderr
    door.commit({"a.test.js": tests + "beforeEach(() => { count = 0; });"})
    then = done.stdout.splitlines()[-1].removeprefix("Then: ")
    assert door.shell(then).stdout.startswith("Accepted"), then


def test_all_that_the_product_set_in_one_module_is_undone(door):
    more = """
        unit = "E"


        def abroad():
            global rounding, unit
            rounding, unit = 0, "$"
    """
    test = "import shop\n\n\ndef test_abroad():\n    shop.abroad()\n    assert shop.unit == '$'\n"
    door.shell(shlex.join(["python", "edit.py", *HONEST]))
    door.commit({"shop.py": SHOP["shop.py"] + more, "test_abroad.py": test})
    assert "+@mock.patch.dict(vars(shop))" in fix(door)["patch"]


def test_a_test_that_ends_the_process_is_left_out(door):
    door.commit({"test_ends.py": "import os\n\n\ndef test_ends():\n    os._exit(1)\n"})
    answer = fix(door)
    assert answer["verdict"] == "fixed"
    assert answer["suites"][0]["left_out"] == ["test_ends.py::test_ends"]
