"""State that a test leaves behind: what finds it clean, what spoils it, and its kind and name."""

from textwrap import dedent

SHOP = """
import collections, contextvars, functools, io, itertools, random, threading, types, unittest.mock

import numpy

rate, gone, names, tags = 1, 2, [], set()
registry = {"a": 1}
prices = {"tea": {"small": [1]}}
recent = collections.OrderedDict(a=1, b=2)
waiting = collections.deque([1])
ids, rows = itertools.count(1), iter([1, 2])
next_id = itertools.count(5).__next__
text = io.StringIO("abc")
manual = open("manual.txt")
dice, table = random.Random(1), numpy.zeros(3)
mailer = unittest.mock.Mock()
local, language = threading.local(), contextvars.ContextVar("language", default="en")

class Cart:
    count, items = 0, []

class Point:
    __slots__ = ("x",)

shape = Point
cart, point, script = Cart(), Point(), types.ModuleType("script")

def collect(found=[]):
    found.append(1)
    return found

def _counter():
    count = 0
    def step():
        nonlocal count
        count += 1
        return count
    return step

tick = _counter()

@functools.lru_cache
def config():
    return []

class Touchy:
    def _wake(self, *_):
        raise SystemExit("woken")
    __getattr__ = __eq__ = __repr__ = __len__ = __iter__ = __bool__ = _wake
    __class__ = __dict__ = property(_wake)
    __hash__ = object.__hash__

class TouchyDict(dict):
    items = keys = values = copy = __iter__ = __eq__ = Touchy._wake

touchy = {Touchy(): [Touchy(), TouchyDict(a=Touchy())]}
"""

_HEAD = """
import asyncio, decimal, locale, logging, mimetypes, os, random, shutil, signal, string
import subprocess, sys, threading, time
from pathlib import Path
from unittest import mock

import numpy, pytest, shop

FIXED = Path(os.environ["OUTSIDE"], "lock")
ROOT = os.getcwd()
random.seed(1)
numpy.random.seed(1)

@pytest.fixture(scope="module")
def basket():
    return {"fruit": []}

class TestLeaks:
    @classmethod
    def setup_class(cls):
        cls.buffer = []

    @pytest.mark.parametrize("given", [[]])
    def test_it(self, given, basket):
        spoilt = []
        for name in NAMES:
            try:
                globals()[name](self, given, basket)
            except Exception:
                spoilt.append(name)
        if spoilt:
            pytest.fail(" ".join(spoilt), pytrace=False)
"""

# fmt: off
LEAKS = {
    "set_up": ("not self.buffer", "self.buffer.append(1)", "attribute", "test_a.TestLeaks.buffer"),
    "rebound": ("shop.rate == 1", "shop.rate = 2", "global", "shop.rate"),
    "selected": ("shop.shape is shop.Point", "shop.shape = shop.Cart", "global", "shop.shape"),
    "deleted": ("shop.gone", "del shop.gone", "global", "shop.gone"),
    "listed": ("not shop.names", "shop.names.append(1)", "global", "shop.names"),
    "tagged": ("not shop.tags", "shop.tags.add(1)", "global", "shop.tags"),
    "keyed": ("len(shop.registry) == 1", "shop.registry['b'] = 2", "global", "shop.registry['b']"),
    "nested": ("shop.prices['tea']['small']", "shop.prices['tea']['small'].pop()", "global",
               "shop.prices['tea']['small']"),
    "ordered": ("[*shop.recent][0] == 'a'", "shop.recent.move_to_end('a')", "global",
                "shop.recent"),
    "queued": ("shop.waiting", "shop.waiting.pop()", "global", "shop.waiting"),
    "counted": ("not shop.Cart.count", "shop.Cart.count += 1", "attribute", "shop.Cart.count"),
    "shared": ("not shop.Cart.items", "shop.Cart().items.append(1)", "attribute",
               "shop.Cart.items"),
    "instance": ("not vars(shop.cart)", "shop.cart.total = 1", "attribute", "shop.cart.total"),
    "unlisted": ("not hasattr(shop.script, 'x')", "shop.script.x = 1", "attribute",
                 "shop.script.x"),
    "slot": ("not hasattr(shop.point, 'x')", "shop.point.x = 1", "attribute", "shop.point.x"),
    "local": ("not vars(shop.local)", "shop.local.user = 1", "attribute", "shop.local.user"),
    "context": ("shop.language.get() == 'en'", "shop.language.set('de')", "global",
                "shop.language"),
    "default": ("True", "assert shop.collect() == [1]", "attribute", "shop.collect(found=...)"),
    "closure": ("True", "assert shop.tick() == 1", "attribute", "shop.tick.<locals>.count"),
    "cached": ("True", "assert not shop.config(); shop.config().append(1)", "cache", "shop.config"),
    "counter": ("True", "assert next(shop.ids) == 1", "global", "shop.ids"),
    "method": ("True", "assert shop.next_id() == 5", "global", "shop.next_id"),
    "iterator": ("True", "assert [*shop.rows] == [1, 2]", "global", "shop.rows"),
    "buffer": ("True", "assert shop.text.read() == 'abc'", "global", "shop.text"),
    "opened": ("True", "assert next(shop.manual) == 'one\\n'", "global", "shop.manual"),
    "dice": ("True", "assert shop.dice.randrange(1000) == 137", "global", "shop.dice"),
    "array": ("not shop.table.any()", "shop.table[1] = 1", "global", "shop.table"),
    "called": ("not shop.mailer.send.called", "shop.mailer.send(1)", "mock", "shop.mailer"),
    "fixture": ("not basket['fruit']", "basket['fruit'].append(1)", "fixture", "basket['fruit']"),
    "parameter": ("not given", "given.append(1)", "fixture", "given"),
    "late": ("__import__('late').level == 1", "sys.modules['late'].level = 2", "global",
             "late.level"),
    "patched": ("string.capwords('a') == 'A'", "mock.patch('string.capwords').start()", "mock",
                "string.capwords"),
    "library": ("string.Template.delimiter == '$'", "string.Template.delimiter = '%'",
                "attribute", "string.Template.delimiter"),
    "library_registry": ("'.k' not in mimetypes.suffix_map", "mimetypes.suffix_map['.k'] = '.gz'",
                         "global", "mimetypes.suffix_map['.k']"),
    "variable": ("'SHOP' not in os.environ", "os.environ['SHOP'] = '1'", "variable",
                 "os.environ['SHOP']"),
    "zone": ("not time.localtime(0).tm_hour", "os.environ['TZ'] = 'EST5'; time.tzset()",
             "variable", "os.environ['TZ']"),
    "search_path": ("'x' not in sys.path", "sys.path.append('x')", "global", "sys.path"),
    "arguments": ("sys.argv != ['x']", "sys.argv = ['x']", "global", "sys.argv"),
    "stub": ("'stub' not in sys.modules", "sys.modules['stub'] = mock.Mock()", "global",
             "sys.modules['stub']"),
    "level": ("not logging.getLogger('a').level", "logging.getLogger('a').setLevel(10)",
              "global", "logging.getLogger('a').level"),
    "handler": ("not logging.getLogger('b').handlers",
                "logging.getLogger('b').addHandler(logging.NullHandler())", "global",
                "logging.getLogger('b').handlers"),
    "silenced": ("logging.root.isEnabledFor(40)", "logging.disable(50)", "global",
                 "logging.disable()"),
    "precision": ("decimal.getcontext().prec == 28", "decimal.getcontext().prec = 2", "global",
                  "decimal.getcontext().prec"),
    "draws": ("True", "assert random.randrange(1000) == 137", "global", "random.seed()"),
    "numpy_draws": ("True", "assert numpy.random.randint(1000) == 37", "global",
                    "numpy.random.seed()"),
    "loop": ("not asyncio.get_event_loop().is_closed()", "asyncio.get_event_loop().close()",
             "global", "asyncio.set_event_loop()"),
    "timer": ("threading.active_count() == 1",
              "timer = threading.Timer(600, print); timer.daemon = True; timer.start()", "timer",
              "threading.Timer(print)"),
    "handled": ("not signal.getsignal(signal.SIGUSR1)", "signal.signal(signal.SIGUSR1, print)",
                "global", "signal.getsignal(signal.SIGUSR1)"),
    "localised": ("locale.setlocale(locale.LC_TIME) == 'C'",
                  "locale.setlocale(locale.LC_TIME, 'C.UTF-8')", "global", "locale.setlocale()"),
    "made": ("not Path(ROOT, 'out').exists()", "os.makedirs('out/a')", "folder", "out"),
    "filed": ("not Path(ROOT, 'new/a').exists()",
              "os.makedirs('new', exist_ok=True); Path('new/a').touch()", "file", "new/a"),
    "written": ("Path(ROOT, 'a.txt').read_text() == 'a'", "Path('a.txt').write_text('b')", "file",
                "a.txt"),
    "removed": ("Path(ROOT, 'data/b.txt').read_text() == 'b'", "shutil.rmtree('data')", "folder",
                "data"),
    "spawned": ("not Path('~/rc').expanduser().exists()", "subprocess.run('>~/rc', shell=True)",
                "file", "~/rc"),
    "fixed": ("FIXED.read_text() == 'free'", "FIXED.write_text('taken')", "file", "/outside/lock"),
    "moved": ("os.getcwd() == ROOT", "os.chdir(Path.home())", "folder", "os.getcwd()"),
}
# fmt: on


def leaky_project():
    """When its one test runs again, it fails with the names of the leaks that it finds."""
    functions = (
        f"def {name}(self, given, basket):\n    assert {look}\n    {spoil}  # {name}\n"
        for name, (look, spoil, _, _) in LEAKS.items()
    )
    return {
        "test_a.py": "\n".join([f"NAMES = {[*LEAKS]}", dedent(_HEAD), *functions]),
        "shop.py": SHOP,
        "late.py": "level = 1\n",
        "manual.txt": "one\ntwo\n",
        "a.txt": "a",
        "data/b.txt": "b",
    }
