"""The patches for a test that leans on others. Each sample is run, alone and in its order."""

import re
import textwrap

import pytest

from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.diagnosis.culprits import Culprit, Frame
from flakewarden.checks.repairs import candidates
from flakewarden.checks.repairs.candidate import Sources, WouldHide
from flakewarden.checks.repairs.regressions import broken, to_leave_out
from tests.checks.leak_samples import value

SHOP = """
import os, pathlib

class Shop:
    def __init__(self):
        self.items = {}
    def add(self, name, price=1):
        assert name not in self.items
        self.items[name] = price
        return True
    def has(self, name):
        return name in self.items
    def clear(self):
        self.items.clear()
"""
# The last test leans on all before it. Then come lines of the first patch that holds.
SAMPLES = {
    "each setter in turn, on an object of its own": (
        """
        shop = Shop()
        def test_tea():
            shop.add("tea")
        def test_jam():
            assert shop.add("jam")
        def test_b():
            assert len(shop.items) == 2
        """,
        'shop = Shop()|shop.add("tea")|shop.add("jam")|assert len',
    ),
    "a helper for the long one, after the file's own reset": (
        '''
        shop = other = Shop()
        def tidy():
            shop.clear()
        def test_tea():
            shop.add(
                "tea",
                """green
        or black""",
            )
            assert shop.items["tea"] == "green\\nor black"
        def test_jam():
            shop.add("jam")
        def test_b():
            assert len(other.items) == 2
        ''',
        'shop.clear()|set_up_tea()|shop.add("jam")',
    ),
    "without what the setter only asks": (
        """
        shop = Shop()
        def test_tea():
            shop.add("tea")
            found = shop.has("tea")
            shop.add("jam")
            assert found
        def test_b():
            assert len(shop.items) == 2
        """,
        'shop.add("tea")|shop.add("jam")|assert len',
    ),
    "only where it is missing": (
        """
        shop = other = Shop()
        def test_tea():
            shop.add("tea")
            assert shop.has("tea")
        def test_b():
            assert other.items.pop("tea") == 1
        """,
        'if not shop.has("tea"):|shop.add("tea")|assert other',
    ),
    "without a setter that is of no use": (
        """
        shop = Shop()
        def test_tea():
            shop.add("tea")
        def test_sold():
            shop.items.pop("tea")
        def test_jam():
            shop.add("jam")
        def test_b():
            assert shop.has("tea") and shop.has("jam")
        """,
        'shop = Shop()|shop.add("tea")|shop.add("jam")|assert',
    ),
    "a global that a helper reads": (
        """
        def count():
            return len(shop.items)
        def test_open():
            global shop
            shop = Shop()
        def test_b():
            assert count() == 0
        """,
        "def test_b():|global shop|shop = Shop()",
    ),
    "no more of the setter than it needs": (
        """
        shop = other = Shop()
        def test_fill():
            shop.items.update(tea=1)
            shop.items.update(jam=1)
        def test_b():
            assert other.has("tea") and shop
        """,
        "def test_b():|shop.items.update(tea=1)|assert",
    ),
    "a test that only tidies": (
        """
        def test_write():
            pathlib.Path("a.txt").touch()
        def test_folder():
            os.mkdir("out")
        def test_b():
            pathlib.Path("a.txt").unlink()
            os.rmdir("out")
        """,
        'def test_b():|pathlib.Path("a.txt").touch()|os.makedirs("out", exist_ok=True)',
    ),
}


def passes(source, tests):
    world = {}
    exec(source, world)
    try:
        for test in tests:
            world[test]()
    except (AssertionError, KeyError, NameError, OSError):
        return False
    return True


@pytest.mark.parametrize("name", SAMPLES)
def test_a_patch_holds_alone_and_after_the_setters(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, lines = SAMPLES[name]
    files = {"test_it.py": (SHOP + textwrap.dedent(text)).encode()}
    tests = re.findall(r"def (test_\w+)", text)
    *setters, victim = (f"test_it.py::{one}" for one in tests)
    assert not passes(files["test_it.py"], tests[-1:])
    found = Diagnosis(commit="c", test=victim, mechanism="order-dependence", leans_on=setters)
    patched = (one.files["test_it.py"] for one in candidates(found, Sources(files, files.get)))
    best = next(one for one in patched if passes(one, tests[-1:]) and passes(one, tests))
    assert lines in re.sub(r"\s*\n\s*", "|", best.decode())


def written(text, victim, setter, clues=None, *, leans=True):
    """Each patched file, with `|` for its line ends. The culprit's line ends in `# @`."""
    text = textwrap.dedent(text)
    line = text[: text.find("# @")].count("\n") + 1
    files = {"test_it.py": text.replace("  # @", "").encode()}
    others = (f"test_it.py::{setter}",)
    place = {"file": "test_it.py", "line": line, "test": others[0]}
    culprit = Culprit(
        kind="global", name="it", clues={"language": "python"} | (clues or {}), **place
    )
    found = Diagnosis(
        commit="c",
        test=f"test_it.py::{victim}",
        mechanism="order-dependence",
        culprits=(culprit,) * ("# @" in text),
        **{"leans_on" if leans else "polluters": others},
    )
    offered = candidates(found, Sources(files, files.get))
    patched = ((files | one.files)["test_it.py"] for one in offered)
    return [re.sub(r"\s*\n\s*", "|", one.decode()) for one in patched]


@pytest.mark.parametrize(
    ("setter", "victim", "is_hollow"),
    [
        ("app.host = 'a'", "os.environ['HOST'] = 'a'; assert app.host == 'a'", True),
        ("app.host = 'a'", "app.load(); assert app.host == 'a'", True),
        ("app.host = 'a'", "assert id(app.host) == id(app.host)", True),
        ("log('a'); assert has('a')", "log('b'); assert has('a')", True),
        ("app.count = 1", "app.add(); assert app.count == 2", False),
        ("app.host = 'a'", "assert app.url() == app.host", False),
        ("app.host = 'a'", "assert app.url == 'a'", False),
        ("app.host = find()", "assert app.host == 'a'", False),
        ("log('a'); assert has('a')", "drop('b'); assert has('a')", False),
        ("app.on = 1; log('a'); assert has('a')", "log('a'); assert has('a')", False),
        ("n = log('a'); assert n", "n = log('b'); assert n", False),
    ],
)
def test_no_set_up_makes_an_assertion_true_by_itself(setter, victim, is_hollow):
    text = f"def test_a():; {setter}\ndef test_b():; {victim}\n".replace("; ", "\n    ")
    if is_hollow:
        with pytest.raises(WouldHide, match=r"test_b .* test_a"):
            written(text, "test_b", "test_a")
    else:
        assert written(text, "test_b", "test_a")


def test_a_fixture_takes_over_what_its_first_test_built():
    text = """
    @pytest.fixture(scope="module")
    def shop():
        return Shop()
    def test_a(shop):
        shop.add("tea")
        assert shop.has("tea")
    def test_b(shop):
        assert shop.total() == 1
    """
    moved = 'shop = Shop()|shop.add("tea")|return shop|def test_a(shop):|assert'
    found = written(text, "test_b", "test_a")
    assert moved in next(one for one in found if "if not" in one or "return Shop()" not in one)


def test_a_set_up_that_cannot_be_shared_works_on_a_twin_of_the_fixture():
    text = """
    @pytest.fixture(scope="module")
    def shop():
        return Shop()
    def test_a(shop):
        done = shop.add("shop")  # @
        assert done
    def test_b(shop):
        assert shop.total() == 1
    """
    lines = 'def test_b(fresh_shop):|fresh_shop.add("shop")|assert fresh_shop.total()'
    narrow = "@pytest.fixture|def shop():"
    found = [one for one in written(text, "test_b", "test_a") if narrow in one or lines in one]
    assert 'def test_b(shop):|shop.add("shop")|assert shop.total()' in found[0]
    assert lines in found[-1]


@pytest.mark.parametrize(
    ("kept", "reading", "lines"),
    [
        ('made["tea"]', 'tea = made["tea"]|assert tea.price', "b(self):|tea = buy()|assert tea"),
        ('made["tea"]', "assert made['tea'].price", "b(self):|tea = buy()|assert tea.price"),
        ("TestShop.tea", "assert price(self.tea)", "|tea = buy()|assert price(tea)"),
        ('made["tea"]', 'assert made["tea"] in sold(made)', 'made["tea"] = bought|assert made'),
    ],
)
def test_a_value_that_was_handed_on_becomes_a_local(kept, reading, lines):
    text = f"""
    class TestShop:
        def test_a(self, made):
            bought = buy()
            {kept} = bought  # @
        def test_b(self, made):
            {reading}
    """.replace("|", "\n            ")
    assert lines in written(text, "TestShop::test_b", "TestShop::test_a")[0].partition("test_")[2]


def test_a_set_up_goes_into_the_block_that_both_tests_open():
    text = """
    def test_a(app):
        with app.client() as client:
            client.post("/tea")  # @
    def test_b(app):
        with app.client() as client:
            assert client.get("/tea")
    """
    lines = 'def test_b(app):|with app.client() as client:|client.post("/tea")|assert client'
    assert lines in written(text, "test_b", "test_a")[0]


def test_no_object_is_built_again_that_only_leads_to_the_state():
    text = """
    stock = Stock()
    till = Till(stock)
    def test_a():
        till.stock.limits = Limits()  # @
    def test_b():
        assert till.sell("tea")
    """
    clues = value("own stock limits", "rebound", module_file="test_it.py")
    lines = "def test_b():|till.stock.limits = Limits()|assert"
    assert lines in written(text, "test_b", "test_a", clues)[0]


def test_a_borrowed_hook_brings_its_tear_down():
    text = """
    class Online(Base):
        def setUp(self):
            db.connect()  # @
        def tearDown(self):
            db.disconnect()
            tidy()
        def test_a(self):
            pass
    class Other(Base):
        def setUp(self):
            Base.setUp(self)
            self.rows = db.rows()
        def test_b(self):
            assert self.rows
    """
    lines = "Base.setUp(self)|db.connect()|self.addCleanup(db.disconnect)|self.rows"
    assert any(lines in one for one in written(text, "Other::test_b", "Online::test_a"))


def test_a_test_gets_a_command_line_of_its_own():
    text = """
    import sys
    def test_a():
        sys.argv = ["tool", "eth0"]  # @
    def test_b():
        assert main()
    """
    clues = {"what": "value", "module": "sys", "path": [{"by": "attribute", "name": "argv"}]}
    bare, theirs, *_ = written(text, "test_b", "test_a", clues)
    assert 'monkeypatch.setattr(sys, "argv", ["prog"])|assert' in bare
    assert 'monkeypatch.setattr(sys, "argv", ["tool", "eth0"])|assert' in theirs


def test_a_hook_that_reads_the_command_line_gets_the_words_that_it_passes():
    source = b"""class T(TestCase):
    def setUp(self):
        self.tool = Tool(["eth0"])
    def test_b(self):
        assert self.tool
"""
    test, files = "test_it.py::T::test_b", {"test_it.py": source}
    found = Diagnosis(
        commit="c",
        test=test,
        mechanism="order-dependence",
        culprits=(
            Culprit(kind="arguments", name="sys.argv", file="test_it.py", line=3, test=test),
        ),
    )
    _, second = (one.files["test_it.py"] for one in candidates(found, Sources(files, files.get)))
    assert re.search(rb'setUp.*\n.*addCleanup.*\n.*argv = \["prog", "eth0"\]', second)


def test_a_folder_is_made_in_the_tests_own_terms():
    text = """
    import os
    def test_a():
        save(os.path.join(HERE, "out", "a"))  # @
    def test_b():
        assert open(os.path.join(HERE, "out", "b"), "w")
    """
    clues = {"what": "folder", "subject": "tests/out", "change": "added"}
    first, *_ = written(text, "test_b", "test_a", clues)
    assert 'test_b():|os.makedirs(os.path.join(HERE, "out"), exist_ok=True)|assert' in first


def test_a_file_extends_the_search_path_before_its_own_imports():
    files = {
        "test_0.py": b"import os\nimport sys\nUP = os.pardir\nsys.path.append(UP)\nOTHER = 1\n",
        "test_a.py": b"import os\n\nimport prices\n\ndef test_a():\n    assert prices\n",
    }
    found = Diagnosis(
        commit="c",
        test="test_a.py::test_a",
        mechanism="order-dependence",
        leans_on=("test_0.py",),
        culprits=(Culprit(kind="global", name="sys.path", file="test_0.py", line=4),),
    )
    first = next(candidates(found, Sources(files, files.get))).files["test_a.py"].decode()
    start = "import os|import sys|UP = os.pardir|sys.path.append(UP)|import prices|"
    assert re.sub(r"\n+", "|", first).startswith(start)


def test_a_block_is_borrowed_only_as_far_as_the_culprit():
    text = """
    def test_a():
        with store():
            save("tea")  # @
            for line in read():
                if line:
                    assert line == "tea"
    def test_b():
        assert count() == 1
    """
    assert 'test_b():|with store():|save("tea")|assert' in written(text, "test_b", "test_a")[0]


def test_a_helper_returns_nothing_that_is_about_to_be_replaced():
    text = """
    def test_a():
        rows = load()
        rows.append(1)
        rows.append(2)
        rows.append(3)
        save(rows)  # @
        with store():
            rows = load()
        assert rows
    def test_b():
        assert count() == 3
    """
    first = written(text, "test_b", "test_a")[0]
    assert "save(rows)|def test_a():|set_up_a()|with" in first


def test_a_leak_at_import_is_mended_in_the_file_that_makes_it():
    files = {
        "tests/data.py": b"import net\nnet.connect()\nROWS = net.rows()\n",
        "tests/test_0.py": b"from . import data\n",
        "tests/test_a.py": b"def test_a():\n    assert offline()\n",
        "net.py": b"def connect():\n    pass\ndef disconnect():\n    pass\n",
    }
    places = (("tests/test_0.py", 1, "<module>"), ("tests/data.py", 2, "<module>"))
    places += (("net.py", 2, "connect"),)
    stack = [Frame(file=file, line=line, function=name) for file, line, name in places]
    found = Diagnosis(
        commit="c",
        test="tests/test_a.py::test_a",
        mechanism="order-dependence",
        polluters=("tests/test_0.py::(outside tests)",),
        culprits=(Culprit(kind="global", name="net.link", stack=stack),),
    )
    first = next(candidates(found, Sources(files, files.get)))
    assert first.files["tests/data.py"].endswith(b"\nnet.disconnect()\n")


def test_a_class_starts_as_its_tear_down_leaves_it():
    text = """
    net.select("test")  # @
    class Addresses(TestCase):
        def tearDown(self):
            net.select("main")
        def test_b(self):
            assert net.prefix() == 1
    """
    found = written(text, "Addresses::test_b", "(outside tests)", leans=False)
    assert any('def setUp(self):|net.select("main")|def tearDown' in one for one in found)


@pytest.mark.parametrize(
    ("usual", "is_part", "is_broken"),
    [("failed", True, False), ("failed", False, True), ("passed", True, True)],
)
def test_a_part_of_the_suite_judges_no_test_that_fails_in_it(usual, is_part, is_broken):
    found = broken(lambda _: {"a": usual}, lambda _: {"a": "skipped"}, is_part=is_part)
    assert bool(found) == is_broken


@pytest.mark.parametrize(
    ("stuck", "left_out", "name"),
    [
        ("b.py::one", [], "b.py::one"),
        ("b.py::two", ["b.py::one"], "b.py"),
        ("b.py::(outside tests)", [], "b.py"),
        ("a.py::two", ["a.py::one"], "a.py::two"),
        ("a.py::mended", [], None),
        ("a.py::(outside tests)", [], None),
        ("b.py::one", ["b.py::one"], None),
        ("b.py::one", [f"{number}.py" for number in range(8)], None),
        ("", [], None),
    ],
)
def test_what_a_suite_is_judged_without(stuck, left_out, name):
    assert to_leave_out(stuck, left_out, "a.py::mended") == name


def test_a_global_that_is_filled_on_first_use_is_loaded_by_its_own_function():
    files = {
        "shop.py": b"_rates = None\ndef _load():\n    global _rates\n    _rates = {}\n",
        "test_it.py": b"import shop\ndef test_a(): shop.sell(1)\ndef test_b():\n    shop.keep(2)\n",
    }
    frames = ("test_it.py", 2, "test_a"), ("shop.py", 9, "sell"), ("shop.py", 4, "_load")
    clues = value("shop _rates", "rebound", before="None", language="python", module_file="shop.py")
    stack = tuple(Frame(file=file, line=line, function=name) for file, line, name in frames)
    found = Diagnosis(
        commit="c",
        test="test_it.py::test_b",
        mechanism="order-dependence",
        leans_on=("test_it.py::test_a",),
        culprits=(Culprit(kind="global", name="shop._rates", stack=stack, clues=clues),),
    )
    best = next(candidates(found, Sources(files, files.get)))
    assert b"def test_b():\n    shop._load()\n    shop.keep(2)" in best.files["test_it.py"]


def test_the_same_removal_in_another_test_is_mended_too():
    text = """
    def test_a():
        os.environ["DOOR"] = "back"  # @
    def test_b():
        del os.environ["DOOR"]
    def test_c():
        del os.environ["DOOR"]
        del os.environ["HOME"]
    """
    lenient = 'os.environ.pop("DOOR", None)'
    lines = f'def test_b():|{lenient}|def test_c():|{lenient}|del os.environ["HOME"]'
    assert lines in written(text, "test_b", "test_a")[0]


def test_the_same_leak_in_another_class_is_mended_too():
    text = """
    class TestOne:
        def setup_method(self):
            shop.till = Till()  # @
        def test_a(self):
            assert shop.sell()
    class TestTwo:
        def setup_method(self):
            shop.till = Till()
    def test_b():
        assert not shop.sold()
    """
    clues = value("shop till", "rebound", module_file="shop.py")
    first, *_ = written(text, "test_b", "TestOne::test_a", clues, leans=False)
    assert first.count("def teardown_method(self):|shop.till = self.original_till") == 2
