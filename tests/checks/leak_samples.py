"""Tests that leak state, with the clues that the hook would give.

`test_b` fails after `test_a`, or on its second run if it is alone, or without `test_a` if its
sample leans. `# @` marks the culprit's line, and `# @2` the line of the product that it leads to.
`# @@` is a line of the tests' own on the way.
"""

from typing import NamedTuple

SHOP = """\
import functools
import os

DEFAULTS = {"size": 1}
LEVELS = {"till": {"level": "quiet"}}
MENU = []
PLUGINS = {}
currency = "EUR"
hooks = []
sold = 0
_rates = {}


class Cart:
    def __init__(self):
        self.items = []

    def add(self, item):
        self.items.append(item)  # @2 items
        return len(self.items)


class Order:
    lines = []

    def add(self, line):
        self.lines.append(line)  # @2 lines


class Till:
    _open = None

    @classmethod
    def open(cls, name):
        cls._open = cls._open or name  # @2 _open
        return cls._open


class Display:
    def __init__(self):
        self.width, self.colour = 80, "grey"

    def choose(self, width, colour):
        self.width = width  # @2 width
        self.colour = colour


class Ticket:
    issued = 0

    def __init__(self):
        Ticket.issued += 1  # @2 issued
        self.number = Ticket.issued


class Staff:
    __names = {"ann"}

    @classmethod
    def hire(cls, name):
        cls.__names.add(name)
        return len(cls.__names)

    @classmethod
    def dismiss(cls):
        cls.__names = set()  # @2 _Staff__names


display = Display()


def price():
    return 1


@functools.lru_cache
def region():
    return os.environ.get("SHOP_REGION", "north")


def label():
    return f"{price()} {currency}"


def use(new):
    global currency
    currency = new  # @2 currency


def sell():
    global sold
    sold += 1  # @2 sold
    return sold


def plug(name):
    PLUGINS[name] = True  # @2 PLUGINS


def add_hook(hook):
    hooks.append(hook)  # @2 hooks


def remove_hook(hook):
    hooks.remove(hook)


def set_rate(name, rate):
    _rates[name] = rate  # @2 _rates


def rate(name):
    return _rates.get(name)


def reset_rates():
    _rates.clear()


def wrap(item, box=[]):
    box.append(item)  # @2 box
    return box


def options(**given):
    chosen = DEFAULTS
    chosen.update(given)  # @2 DEFAULTS
    return chosen


def shout():
    chosen = LEVELS
    for one in chosen.values():
        one["level"] = "loud"  # @2 LEVELS
    return chosen


def export(path="export.csv"):
    open(path, "x").close()
"""


class Sample(NamedTuple):
    clues: dict | None  # None for a diagnosis with no culprit, and empty for one with only a line
    source: str
    leans: bool = False
    elsewhere: str = ""  # the file of `test_b`, if that is another
    best: int = 0  # the first of its patches that the trials would pass


def value(where, change="mutated", **more):
    """`where` is like `shop Cart items` or `own prices ['tea']`."""
    module, *names = where.split()
    steps = [
        {"by": "item", "name": name[1:-1]}
        if name.startswith("[")
        else {"by": "default" if name.endswith("=") else "attribute", "name": name.rstrip("=")}
        for name in names
    ]
    return {"what": "value", "module": module, "path": steps, "change": change} | more


def other(what, subject="", change="added", **more):
    return {"what": what, "subject": subject, "change": change} | more


SAMPLES = {
    "assignment": Sample(
        value("shop currency", "rebound"),
        """
        import shop


        def test_a():
            shop.currency = 'USD'  # @
            assert shop.currency == 'USD'


        def test_b():
            assert shop.currency == 'EUR'
        """,
    ),
    "assignment_with_no_culprit": Sample(
        None,
        """
        import shop

        def test_a(capsys):
        \tshop.price = lambda: 2
        \tassert shop.price() == 2

        def test_b():
        \tassert shop.price() == 1
        """,
    ),
    "assignment_in_unittest": Sample(
        value("shop price", "rebound"),
        """
        import unittest
        from unittest.mock import Mock

        import shop


        class TestShop(unittest.TestCase):
            def test_a(self):
                shop.price = Mock(return_value=2)  # @
                self.assertEqual(shop.price(), 2)

            def test_b(self):
                self.assertEqual(shop.price(), 1)
        """,
    ),
    "variable": Sample(
        other("variable", "SHOP_A"),
        """
        import os


        def test_a():
            os.environ["SHOP_A"] = "1"  # @
            assert os.getenv("SHOP_A")


        def test_b():
            assert not os.getenv("SHOP_A")
        """,
    ),
    "variable_in_unittest": Sample(
        other("variable", "SHOP_B"),
        """
        import os
        import unittest


        class TestShop(unittest.TestCase):
            def test_a(self):
                os.environ["SHOP_B"] = "1"  # @
                self.assertTrue(os.getenv("SHOP_B"))

            def test_b(self):
                self.assertFalse(os.getenv("SHOP_B"))
        """,
    ),
    "patcher_left_on": Sample(
        value("shop price", "rebound"),
        """
        from unittest import mock

        import shop


        def test_a():
            patcher = mock.patch.object(shop, "price", return_value=2)
            patcher.start()  # @
            assert shop.price() == 2


        def test_b():
            assert shop.price() == 1
        """,
    ),
    "setter": Sample(
        value("shop currency", "rebound", before="'EUR'", after="'USD'"),
        """
        import shop


        def test_a():
            shop.use("USD")  # @
            assert shop.currency == "USD"


        def test_b():
            assert shop.currency == "EUR"
        """,
    ),
    "clean_up_not_reached": Sample(
        value("shop _rates ['USD']", "added"),
        """
        import pytest

        import shop


        def test_a():
            shop.set_rate("USD", 2)  # @
            pytest.importorskip("no_such_module")
            assert shop.rate("USD") == 2

            shop.reset_rates()


        def test_b():
            assert shop.rate("USD") is None
        """,
    ),
    "registry": Sample(
        value("shop PLUGINS ['tax']", "added", holder_type="dict"),
        """
        from shop import PLUGINS, plug


        def test_a():
            plug("tax")  # @
            assert PLUGINS


        def test_b():
            assert "tax" not in PLUGINS
        """,
    ),
    "opposite": Sample(
        value("shop hooks", type="list", before="[]"),
        """
        import shop


        def test_b():
            shop.add_hook(print)  # @
            assert shop.hooks == [print]
        """,
    ),
    "own_reset_for_many": Sample(
        value("shop _rates ['USD']", "added"),
        """
        import shop


        def test_a():
            shop.set_rate("USD", 2)  # @
            assert shop.rate("USD") == 2


        def test_b():
            assert shop.rate("USD") is None


        def test_c():
            shop.set_rate("CHF", 3)


        def test_d():
            shop.set_rate("GBP", 4)
        """,
    ),
    "singleton": Sample(
        value("shop Till _open", "rebound", before="None"),
        """
        import unittest

        from shop import Till


        class TestTill(unittest.TestCase):
            def setUp(self):
                self.name = "front"

            def tearDown(self):
                pass

            def test_a(self):
                self.assertEqual(Till.open(self.name), "front")  # @

            def test_b(self):
                self.assertEqual(Till.open("back"), "back")

            def test_c(self):
                self.assertTrue(Till.open("side"))
        """,
    ),
    "cache": Sample(
        value("shop region", what="cache"),
        """
        import shop


        def test_a(monkeypatch):
            monkeypatch.setenv("SHOP_REGION", "south")
            assert shop.region() == "south"  # @


        def test_b():
            assert shop.region() == "north"
        """,
    ),
    "logger": Sample(
        other("logger", "till", "rebound", path=[{"by": "attribute", "name": "level"}]),
        """
        import logging

        log = logging.getLogger("till")


        def test_a():
            log.setLevel(logging.CRITICAL)  # @
            assert not log.isEnabledFor(logging.ERROR)


        def test_b():
            assert log.isEnabledFor(logging.ERROR)
        """,
    ),
    "named_file": Sample(
        other("file", "out.csv"),
        """
        import os

        import shop


        def test_b():
            shop.export("out.csv")  # @
            assert os.path.exists("out.csv")
        """,
    ),
    "file_in_unittest": Sample(
        other("file", "other.csv"),
        """
        import os
        import unittest

        import shop


        class TestExport(unittest.TestCase):
            def test_b(self):
                path = "other.csv"
                shop.export(path)  # @
                self.assertTrue(os.path.exists(path))
        """,
    ),
    "file_of_the_product": Sample(
        other("file", "export.csv"),
        """
        import shop


        def test_b():
            assert shop.export() is None  # @
        """,
    ),
    "wide_fixture": Sample(
        value("own items", module="", fixture={"name": "cart", "scope": "module"}),
        """
        import pytest

        import shop


        @pytest.fixture(scope="module")
        def cart():
            return shop.Cart()


        def test_a(cart):
            assert cart.add("tea") == 1  # @


        def test_b(cart):
            assert cart.items == []
        """,
    ),
    "class_set_up": Sample(
        value("own TestCart cart items", type="list"),
        """
        import unittest

        import shop


        class TestCart(unittest.TestCase):
            @classmethod
            def setUpClass(cls):
                cls.cart = shop.Cart()

            @classmethod
            def tearDownClass(cls):
                del cls.cart

            def test_b(self):
                self.assertEqual(self.cart.add("tea"), 1)  # @
        """,
    ),
    "class_body": Sample(
        value("own TestCart cart items", type="list"),
        """
        import shop


        class TestCart:
          item = "tea"
          cart = shop.Cart()
          cart.add(item)

          def test_a(self):
            assert self.cart.add("jam") == 2  # @

          def test_b(self):
            assert TestCart.cart.items == ["tea"]
        """,
    ),
    "module_object": Sample(
        {},
        """
        import shop

        cart = shop.Cart()


        def test_a():
            assert cart.add("tea") == 1  # @


        def test_b():
            assert cart.items == []
        """,
    ),
    "module_data": Sample(
        value("own PRICES ['tea']", type="list"),
        """
        PRICES = {"tea": [1, 2]}


        def test_a():
            PRICES["tea"].pop()  # @
            assert PRICES["tea"] == [1]


        def test_b():
            assert sum(PRICES["tea"]) == 3
        """,
    ),
    "data_through_a_fixture": Sample(
        value("own options ['size']", "added", holder_type="dict"),
        """
        import pytest

        options = dict(color="red")


        @pytest.fixture
        def given():
            return options


        def test_a(given):
            given["size"] = 2  # @


        def test_b(given):
            assert "size" not in given
        """,
    ),
    "record": Sample(
        value("own calls", type="list", before="[]"),
        """
        calls = []


        def note():
            calls.append(1)


        def test_b():
            note()  # @
            assert calls == [1]
        """,
    ),
    "counter": Sample(
        value("own count", "rebound", before="0"),
        """
        count = 0


        def note():
            global count
            count += 1


        def test_b():
            note()  # @
            assert count == 1
        """,
    ),
    "default_of_the_product": Sample(
        value("shop wrap box=", type="list", before="[]"),
        """
        import shop


        def test_b():
            assert shop.wrap("tea") == ["tea"]  # @
        """,
    ),
    "class_list_of_the_product": Sample(
        value("shop Order lines", type="list", before="[]"),
        """
        import shop


        def test_b():
            order = shop.Order()
            order.add("tea")  # @
            assert order.lines == ["tea"]
        """,
    ),
    "constant_of_the_product": Sample(
        value("shop DEFAULTS ['size']", "rebound", before="1"),
        """
        import shop


        def test_a():
            assert shop.options(size=2) == {"size": 2}  # @


        def test_b():
            assert shop.options() == {"size": 1}
        """,
    ),
    "at_import": Sample(
        other("variable", "SHOP_C"),
        """
        import os

        os.environ["SHOP_C"] = "1"  # @


        def test_a():
            assert os.getenv("SHOP_C")
        """,
        elsewhere="""
        import os


        def test_b():
            assert not os.getenv("SHOP_C")
        """,
    ),
    "call_at_import": Sample(
        value("shop currency", "rebound", after="'USD'"),
        """
        import unittest

        import shop

        shop.use("USD")  # @


        class Labels(unittest.TestCase):
            def test_a(self):
                self.assertEqual(shop.label(), "1 USD")
        """,
        elsewhere="""
        import shop


        def test_b():
            assert shop.label() == "1 EUR"
        """,
    ),
    "stand_ins_at_import": Sample(
        other("module", "absent_till"),
        """
        import sys
        from unittest.mock import Mock

        sys.modules["absent_till"] = Mock()  # @
        sys.modules["absent_safe"] = Mock()

        import absent_till


        def test_a():
            assert absent_till.open()
        """,
        elsewhere="""
        import sys


        def test_b():
            assert "absent_till" not in sys.modules
        """,
        best=2,
    ),
    "call_for_data_at_import": Sample(
        value("shop currency", "rebound", after="'USD'"),
        """
        import shop

        shop.use("USD")  # @
        LABEL = shop.label()
        """,
        elsewhere="""
        import unittest

        import shop


        def test_b():
            assert shop.label() == "1 EUR"


        class Others(unittest.TestCase):
            def tearDown(self):
                shop.use("EUR")
        """,
    ),
    "in_a_hook": Sample(
        value("shop currency", "rebound"),
        """
        import shop


        class TestShop:
            def setup_method(self, method):
                shop.currency = "USD"  # @

            def test_a(self):
                assert shop.currency == "USD"
        """,
        elsewhere="""
        import shop


        def test_b():
            assert shop.currency == "EUR"
        """,
    ),
    "in_a_wide_fixture": Sample(
        value("shop _rates ['USD']", "added"),
        """
        import pytest

        import shop


        @pytest.fixture(scope="module")
        def rate():
            shop.set_rate("USD", 2)  # @
            return 2


        def test_a(rate):
            assert shop.rate("USD") == rate
        """,
        elsewhere="""
        import shop


        def test_b():
            assert shop.rate("USD") is None
        """,
    ),
    "seeded_once": Sample(
        other("random", change="mutated"),
        """
        import random
        import unittest


        class TestDraws(unittest.TestCase):
            @classmethod
            def setUpClass(cls):
                random.seed(1)

            def test_b(self):
                self.assertEqual(random.randrange(100), 17)  # @
        """,
    ),
    "parameter": Sample(
        other("parameter", "items", "mutated"),
        """
        import pytest


        @pytest.mark.parametrize("items", [["tea"]])
        def test_b(items):
            assert items.pop() == "tea"  # @
        """,
    ),
    "shallow_copy": Sample(
        value("own ROWS [0] ['size']", "rebound", before="1"),
        """
        ROWS = [{"size": 1}]


        def test_a():
            import copy
            rows = copy.copy(ROWS)
            rows[0]["size"] = 2  # @
            assert len(rows) == 1


        def test_b():
            assert ROWS[0]["size"] == 1
        """,
    ),
    "under_a_local_name": Sample(
        value("own cart items", type="list", before="[]"),
        """
        import shop

        cart = shop.Cart()


        def test_a():
            more = cart.items
            more.append("tea")  # @
            assert len(more) == 1


        def test_b():
            assert cart.items == []
        """,
    ),
    "data_through_a_set_up": Sample(
        value("shop DEFAULTS ['color']", "added", holder_type="dict"),
        """
        import shop


        class TestOptions:
            def setup_method(self):
                self.options = shop.DEFAULTS

            def test_a(self):
                self.options["color"] = "red"  # @

            def test_b(self):
                assert "color" not in self.options
        """,
    ),
    "set_through_self": Sample(
        value("shop currency", "rebound"),
        """
        import unittest

        import shop


        class TestShop(unittest.TestCase):
            def setUp(self):
                self.seller = shop

            def test_a(self):
                self.seller.currency = "USD"  # @
                self.assertEqual(shop.label(), "1 USD")

            def test_b(self):
                self.assertEqual(shop.label(), "1 EUR")
        """,
    ),
    "tear_down_removes_too_much": Sample(
        value("shop DEFAULTS ['size']", "removed", holder_type="dict"),
        """
        import unittest

        import shop


        class TestShop(unittest.TestCase):
            def tearDown(self):
                shop.DEFAULTS.clear()  # @

            def test_a(self):
                self.assertTrue(shop.options(color="red"))
        """,
        elsewhere="""
        import shop


        def test_b():
            assert shop.options() == {"size": 1}
        """,
    ),
    "one_leak_makes_up_for_another": Sample(
        value("shop DEFAULTS", type="dict"),
        """
        from shop import DEFAULTS


        def test_c():
            options = dict(DEFAULTS)
            assert options


        def test_b():
            assert DEFAULTS.pop("size")  # @
        """,
    ),
    "wrong_tear_down": Sample(
        value("shop PLUGINS", "rebound", before="{}"),
        """
        import pytest

        import shop


        @pytest.fixture
        def plug():
            yield shop.plug
            shop.PLUGINS = []  # @


        def test_b(plug):
            plug("tax")
            assert "tax" in shop.PLUGINS
        """,
    ),
    "inherited_attribute_set_by_many": Sample(
        value("own Basket add", "added", is_inherited=True),
        """
        import unittest

        import shop


        class Basket(shop.Cart):
            pass


        class TestBasket(unittest.TestCase):
            def setUp(self):
                self.basket = Basket()

            def test_a(self):
                Basket.add = self.assertTrue  # @
                self.basket.add("tea")

            def test_b(self):
                self.assertEqual(self.basket.add("tea"), 1)

            def test_c(self):
                Basket.add = self.assertFalse

            def test_d(self):
                Basket.add = self.assertIsNone
        """,
    ),
    "set_in_a_helper": Sample(
        other("variable", "SHOP_D"),
        """
        import os


        def move(region):
            os.environ["SHOP_D"] = region  # @@


        def test_a():
            move("south")  # @
            assert os.getenv("SHOP_D")


        def test_b():
            assert not os.getenv("SHOP_D")
        """,
    ),
    "set_by_what_a_fixture_hands_out": Sample(
        other("variable", "SHOP_E"),
        """
        import os

        import pytest


        @pytest.fixture
        def move():
            def to(region):
                os.environ["SHOP_E"] = region  # @@

            return to


        def test_a(move):
            move("south")  # @
            assert os.getenv("SHOP_E")


        def test_b():
            assert not os.getenv("SHOP_E")
        """,
    ),
    "counter_that_many_move": Sample(
        value("own Spy count", "rebound", before="0"),
        """
        class Spy:
            count = 0

            def __init__(self):
                Spy.count += 1


        def setup_function():
            print("next")


        def test_a():
            assert Spy()  # @


        def test_b():
            assert Spy().count == 1


        def test_c():
            assert Spy()
        """,
    ),
    "counter_of_the_shop": Sample(
        value("shop sold", "rebound", before="0", type="int"),
        """
        import shop


        def test_a():
            assert shop.sell()  # @


        def test_b():
            assert shop.sell() == 1


        def test_c():
            assert shop.sell()
        """,
    ),
    "value_in_a_decorator": Sample(
        value("own test_b patchings [1] kwargs ['side_effect'] [0]", type="list"),
        """
        from unittest import mock

        import shop


        @mock.patch("shop.price", side_effect=[[1,
                                                2]])
        @mock.patch("shop.label")
        def test_b(label, price):
            assert shop.price().pop() == 2  # @
        """,
    ),
    "iterator_in_a_decorator": Sample(
        None,
        """
        from unittest import mock

        import shop


        @mock.patch("shop.price", side_effect=iter([2]), autospec=True)
        def test_b(price):
            assert shop.price() == 2
        """,
    ),
    "siblings_open_with_a_reset": Sample(
        value("shop _rates ['USD']", "added"),
        """
        import shop


        def test_a():
            shop.reset_rates()
            shop.set_rate("USD", 2)  # @


        def test_b():
            assert shop.rate("USD") is None
        """,
    ),
    "stand_in_of_a_decorator": Sample(
        value("own test_b patchings [0] new", type="list"),
        """
        from unittest import mock

        import shop


        @mock.patch.object(shop, "hooks", [])
        def test_b():
            shop.add_hook(print)  # @
            assert shop.hooks == [print]
        """,
    ),
    "wide_fixture_that_others_lean_on": Sample(
        other(
            "file",
            "$TMPDIR/pytest-of-me/notes",
            "mutated",
            fixture={"name": "notes", "scope": "module"},
        ),
        """
        import pytest


        @pytest.fixture(scope="module")
        def notes(tmp_path_factory):
            path = tmp_path_factory.mktemp("data") / "notes"
            path.write_text("tea")
            return path


        def test_a(notes):
            notes.write_text("jam")  # @


        def test_b(notes):
            assert notes.read_text() == "tea"


        def test_c(notes):
            assert notes.read_text() == "jam"
        """,
        best=1,
    ),
    "data_of_another_module": Sample(
        value("shop MENU", type="list"),
        """
        import shop


        def test_b():
            menu = shop.MENU
            assert shop.wrap("tea", menu) == ["tea"]  # @
        """,
    ),
    "data_that_is_unpacked": Sample(
        value("own BOX", type="list"),
        """
        import shop

        BOX, ITEM = [], "tea"


        def test_b():
            assert shop.wrap(ITEM, BOX) == ["tea"]  # @
        """,
    ),
    "table_of_cases": Sample(
        value("own CASES [0] [0]", type="list"),
        """
        import pytest

        CASES = [([], 0)]


        @pytest.mark.parametrize(("box", "size"), CASES)
        def test_a(box, size):
            box.append("tea")  # @
            assert len(box) == size + 1


        @pytest.mark.parametrize(("box", "size"), CASES)
        def test_b(box, size):
            assert len(box) == size
        """,
    ),
    "value_in_a_closure_of_a_decorator": Sample(
        value("own test_b self kwargs ['return_value']") | {"what": "iterator"},
        """
        from unittest import mock

        import shop


        @mock.patch("shop.price", return_value=iter([2]))
        def test_b(price):
            assert sum(shop.price()) == 2  # @
        """,
    ),
    "folder_of_a_wide_hook": Sample(
        other("file", "exports/all.csv"),
        """
        import os
        import shutil

        import shop

        FOLDER = "exports"


        def setup_module():
            os.mkdir(FOLDER)


        def teardown_module():
            shutil.rmtree(FOLDER)


        def test_b():
            shop.export(FOLDER + "/all" + ".csv")  # @
            assert os.listdir(FOLDER) == ["all.csv"]
        """,
    ),
    "variable_of_a_class": Sample(
        other("variable", "SHOP_AISLE"),
        """
        import os
        import unittest


        class TestAisle(unittest.TestCase):
            @classmethod
            def setUpClass(cls):
                os.environ["SHOP_AISLE"] = "7"  # @

            def test_a(self):
                self.assertIn("SHOP_AISLE", os.environ)
        """,
        elsewhere="""
        import os


        def test_b():
            assert not os.getenv("SHOP_AISLE")
        """,
    ),
    "continued_line": Sample(
        other("variable", "SHOP_SHELF"),
        """
        import os


        def test_b():
            assert not os.getenv("SHOP_SHELF")
            os.environ["SHOP_SHELF"] = "top" + \\
                "left"  # @
        """,
    ),
    "private_registry_of_a_library": Sample(
        value("copyreg _extension_cache ['tea']", "added", holder_type="dict"),
        """
        import copyreg


        def test_b():
            assert "tea" not in copyreg._extension_cache
            copyreg._extension_cache.setdefault("tea", 1)  # @
        """,
    ),
    "reloaded": Sample(
        value("shop price", "rebound"),
        """
        import functools
        import importlib

        import shop


        def test_a(monkeypatch):
            monkeypatch.setattr(functools, "lru_cache", lambda function: function)
            importlib.reload(shop)  # @
            assert shop.region() == "north"


        def test_b():
            assert shop.region.cache_info
        """,
    ),
    "private_part_of_a_library": Sample(
        value("own waiting _queue", type="list", resets=["reset_all"]),
        """
        import sched

        import pytest


        class Waiting(sched.scheduler):
            def reset_all(self):
                self.__init__()


        waiting = Waiting()


        @pytest.fixture
        def event():
            return waiting.enter(1, 1, print)  # @


        def test_a(event):
            assert event


        def test_b(event):
            assert waiting.queue == [event]
        """,
        best=1,
    ),
    "leans_on_another_file": Sample(
        value("shop _rates ['USD']", "added"),
        """
        import unittest

        from shop import set_rate

        RATE = 2


        class TestRates(unittest.TestCase):
            def setUp(self):
                self.name = "USD"
                self.unused = 1

            def test_a(self):
                self.assertIsNone(set_rate(self.name, RATE))  # @
        """,
        elsewhere="""
        from shop import rate


        def test_b():
            assert rate("USD") == 2
        """,
        leans=True,
    ),
    "leans_on_a_case": Sample(
        {},
        """
        import os

        import pytest


        @pytest.mark.parametrize("name, text", [("note.txt", "hello")])
        def test_a(name, text):
            os.mkdir("notes")
            with open(os.path.join("notes", name), "w") as file:
                file.write(text)  # @
                assert not file.closed


        def test_b():
            assert os.listdir("notes") == ["note.txt"]
        """,
        best=1,
        leans=True,
    ),
    "leans_on_a_call": Sample(
        value("shop _rates ['USD']", "added"),
        """
        import shop


        def test_a():
            name = "USD"
            unrelated = shop.price()
            assert shop.rate("CHF") is None
            shop.set_rate(name, 2)  # @
            assert shop.rate(name) == 2 * unrelated


        def test_b():
            assert shop.rate("USD") == 2
        """,
        leans=True,
    ),
    "leans_on_much": Sample(
        value("shop _rates ['USD']", "added"),
        """
        import shop


        def test_a():
            rates = {
                "USD": 2,
                "CHF": 3,
            }
            for name in rates:
                shop.set_rate(name, rates[name])  # @
            assert shop.rate("CHF") == rates["CHF"]


        def test_b():
            assert shop.rate("USD") == 2
        """,
        leans=True,
    ),
    "leans_on_a_value": Sample(
        value("shop currency", "rebound", after="'USD'"),
        """
        import shop


        def test_a():
            shop.currency = "USD"  # @


        def test_b():
            assert shop.label() == "1 USD"
        """,
        leans=True,
    ),
    "leans_on_a_fixture": Sample(
        value("shop PLUGINS ['tax']", "added"),
        """
        import pytest

        import shop


        @pytest.fixture
        def tax():
            shop.plug("tax")  # @


        def test_a(tax):
            assert shop.PLUGINS


        def test_b():
            assert "tax" in shop.PLUGINS
        """,
        leans=True,
    ),
    "leans_on_a_shared_object": Sample(
        None,
        """
        import shop


        class TestCart:
            cart = shop.Cart()

            def test_a(self):
                count = self.cart.add("tea")
                assert count == 1

            def test_b(self):
                assert self.cart.add("jam") == 2
        """,
        leans=True,
    ),
    "leans_on_a_folder": Sample(
        other("folder", "till"),
        """
        import os


        def test_a():
            os.makedirs(os.path.join("till", "a"))  # @


        def test_b():
            os.mkdir(os.path.join("till", "b"))
            assert "b" in os.listdir("till")
        """,
        leans=True,
    ),
    "leans_on_what_it_removes": Sample(
        other("variable", "SHOP_DOOR"),
        """
        import os


        def test_a():
            os.environ["SHOP_DOOR"] = "back"  # @


        def test_b():
            del os.environ["SHOP_DOOR"]
            assert not os.getenv("SHOP_DOOR")
        """,
        leans=True,
    ),
    "variable_put_back_only_if_it_was_set": Sample(
        other("variable", "SHOP_AISLE"),
        """
        import os


        def test_a():
            before = os.environ.get("SHOP_AISLE")

            os.environ["SHOP_AISLE"] = "3"  # @
            assert os.getenv("SHOP_AISLE") == "3"

            if before is not None:
                os.environ["SHOP_AISLE"] = before


        def test_b():
            assert not os.getenv("SHOP_AISLE")
        """,
    ),
    "attribute_put_back_wrongly": Sample(
        value("shop currency", "rebound"),
        """
        import shop


        def test_a():
            shop.currency = "USD"
            assert shop.label() == "1 USD"
            shop.currency = "GBP"  # @


        def test_b():
            assert shop.label() == "1 EUR"
        """,
    ),
    "call_that_sets_several_attributes": Sample(
        value("shop display width", "rebound", holder_type="shop.Display", neighbours=1),
        """
        from shop import display


        def test_a():
            display.choose(40, "red")  # @
            assert display.width == 40


        def test_b():
            assert (display.width, display.colour) == (80, "grey")
        """,
    ),
    "counter_that_a_wide_fixture_reads": Sample(
        value("shop Ticket issued", "rebound", holder_type="type", type="int", before="0"),
        """
        import pytest

        from shop import Ticket


        @pytest.fixture(scope="module")
        def first():
            return Ticket()


        def test_a():
            assert Ticket().number  # @


        def test_b(first):
            assert first.number == 1
        """,
    ),
    "set_that_is_changed_and_then_replaced": Sample(
        value("shop Staff _Staff__names", "rebound", holder_type="type", type="set"),
        """
        from shop import Staff


        def test_a():
            Staff.hire("bob")
            Staff.dismiss()  # @


        def test_b():
            assert Staff.hire("cy") == 2
        """,
        best=1,
    ),
    "classes_made_anew_by_a_reload": Sample(
        value("shop Cart", "rebound", holder_type="module", type="type"),
        """
        import importlib

        import shop
        from shop import Cart, Order


        def test_a():
            importlib.reload(shop)  # @
            assert shop.price() == 1


        def test_b():
            assert (shop.Cart, shop.Order) == (Cart, Order)
        """,
    ),
    "leans_on_what_a_fixture_could_do": Sample(
        value("shop PLUGINS ['tax']", "added"),
        """
        import pytest

        import shop


        @pytest.fixture
        def euros():
            shop.use("EUR")


        @pytest.fixture
        def taxed():
            shop.plug("tax")


        def test_a():
            shop.plug("tax")  # @
            assert len(shop.PLUGINS) == 1


        def test_b():
            assert shop.PLUGINS["tax"]
        """,
        leans=True,
    ),
    "item_that_a_call_replaces": Sample(
        value("shop PLUGINS ['tax']", "rebound", holder_type="dict"),
        """
        import shop

        shop.PLUGINS["tax"] = False


        def test_a():
            shop.plug("tax")  # @


        def test_b():
            assert not shop.PLUGINS["tax"]
        """,
    ),
    "data_that_two_tests_spoil_alike": Sample(
        value("own ORDER", type="list"),
        """
        import shop

        ORDER = ["tea"]


        def test_a():
            assert shop.wrap("jam", ORDER)  # @


        def test_a_too():
            assert shop.wrap("bun", ORDER)


        def test_b():
            assert ORDER[-1] == "tea"


        def test_first():
            assert ORDER[0]


        def test_type():
            assert isinstance(ORDER, list)
        """,
        best=1,
    ),
    "long_patcher_in_a_test_case": Sample(
        value("shop label", "rebound"),
        """
        import unittest
        from unittest import mock

        import shop


        class TestIt(unittest.TestCase):
            def test_a(self):
                shop.label = lambda: "so long a label that it fills the line of a patcher"  # @
                self.assertIn("long", shop.label())

            def test_b(self):
                self.assertEqual(shop.label(), "1 EUR")
        """,
    ),
    "mock_that_is_counted_under_another_name": Sample(
        value("shop price", type="unittest.mock.Mock"),
        """
        from unittest import mock

        import shop

        pricing = shop.price = mock.Mock(return_value=1)


        def test_b():
            shop.label()  # @
            pricing.assert_called_once_with()
        """,
    ),
    "shallow_copy_in_a_class_of_the_tests": Sample(
        value("own Shelf STOCK ['tea'] ['green']", "added"),
        """
        class Shelf:
            STOCK = {"tea": {}}

            def __init__(self):
                self.stock = dict(self.STOCK)


        def test_a():
            Shelf().stock["tea"]["green"] = 1  # @


        def test_b():
            assert Shelf().stock == {"tea": {}}
        """,
    ),
    "reset_in_a_fixture_that_both_ask_for": Sample(
        value("own seen", type="list", before="[]"),
        """
        import pytest

        seen = []


        @pytest.fixture
        def note():
            return seen.append


        def test_a(note):
            note(1)  # @


        def test_b(note):
            note(2)
            assert seen == [2]
        """,
    ),
    "product_changes_a_part_of_its_constant": Sample(
        value("shop LEVELS ['till'] ['level']", "rebound"),
        """
        import shop


        def test_a():
            shop.shout()  # @


        def test_b():
            assert shop.LEVELS["till"]["level"] == "quiet"
        """,
        best=1,
    ),
    "leans_on_an_import": Sample(
        other("module", "wsgiref.validate"),
        """
        import wsgiref


        def test_a():
            import wsgiref.validate  # @


        def test_b():
            assert wsgiref.validate.validator
        """,
        leans=True,
    ),
}
