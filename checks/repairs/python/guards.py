"""A way to keep state from outliving a test, written as the place where it goes would have it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tree_sitter import Node

from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.python import hooks, names, subjects, tear_downs, tree
from flakewarden.checks.repairs.python.imports import Imports, uses_mock
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.project import Function, tests_in

RESTORED = "  # restored afterwards"
_MOST_LINES_INDENTED = 8


@dataclass(frozen=True, kw_only=True)
class Guard:
    """One way to undo a leak, in one or more spellings. A place uses the first that it can."""

    verb: str = "Restore"
    subject: str
    monkeypatch: tuple[str, ...] = ()  # lines that use pytest's fixtures
    manager: str = ""  # a patcher of `mock`
    # A call that undoes it. `saved` is worked out beforehand, and is its last argument.
    function: str = ""
    arguments: tuple[str, ...] = ()
    saved: str = ""
    assigns: str = ""  # where a statement can stand, `saved` is put here instead
    sets: str = ""  # what the patcher would do, for once `saved` is safe
    follows: bool = False  # there is nothing to undo until the statement has run
    only_if: str = ""  # whether there is, for a place that cannot know
    resets: bool = False  # the call gives a clean start, whatever came before

    @property
    def fixtures(self) -> list[str]:
        code = " ".join(self.monkeypatch)
        return [name for name in ("monkeypatch", "tmp_path") if name in code]

    @property
    def is_riddle(self) -> bool:
        """Whether `monkeypatch` would patch a thing with itself. Any other spelling is plainer."""
        return any(line.endswith(RESTORED) for line in self.monkeypatch)

    @property
    def summary(self) -> str:
        return f"{self.verb} {subjects.plain(self.subject)}"

    def undo(self, saved: str = "") -> str:
        if self.assigns:
            return f"{self.assigns} = {saved}"
        return f"{self.function}({', '.join((*self.arguments, *[saved] * bool(self.saved)))})"

    def around(self, owner: str = "") -> tuple[list[str], str]:
        """The lines that save and set, if any, and the one that undoes."""
        name = f"{owner}original_{names.word_for(self.subject)}"
        saving = [f"{name} = {self.saved}"] * bool(self.saved)
        return [*saving, *filter(None, [self.sets])], self.undo(name)

    def in_the_style_of(self, module: Module) -> "Guard":
        """A file that does without `mock` goes on so, where a plain call will do."""
        is_plain = self.function and "(" not in self.saved  # it is written up to three times
        return replace(self, manager="") if is_plain and not uses_mock(module) else self

    def cleanup(self, register: str, patcher: str = "patcher") -> list[str]:
        """The lines that have unittest undo it."""
        if self.manager:
            return [
                f"{patcher} = {self.manager}",
                f"{patcher}.start()",
                f"{register}({patcher}.stop)",
            ]
        given = filter(None, (self.function, *self.arguments, self.saved))
        lines = [f"{register}({', '.join(given)})", *filter(None, [self.sets])]
        return lines * bool(self.function)


def putting_back(whole: str, arguments: tuple[str, ...]) -> Guard:
    """Saves an attribute, and assigns it again. The arguments are its holder and its name."""
    return Guard(subject=whole, function="setattr", arguments=arguments, saved=whole, assigns=whole)


def setting(module: Module, imports: Imports, whole: str, value: str) -> Guard:
    """Gives an attribute, which is there already, another value for a while."""
    holder, _, name = whole.rpartition(".")
    key = module.string(name)
    return replace(
        putting_back(whole, (holder, key)),
        monkeypatch=(f"monkeypatch.setattr({holder}, {key}, {value})",),
        manager=imports.patcher("object", holder, key, value),
        sets=f"{whole} = {value}",
    )


def takes_fixtures(function: Function) -> bool:
    """Whether pytest would give it those that last for one test."""
    if function.fixture:
        return not function.scope
    marks = " ".join(map(function.module.text, tree.decorators(function.node)))
    return (
        function.is_test
        and not function.module.is_unittest(function.node)
        and "given(" not in marks
    )


def registrar(function: Function) -> str | None:
    """The method of unittest by which this test or hook can have something undone.

    None for a class's own set-up, whose clean-ups pytest runs only from 6.2 on.
    """
    if not function.module.is_unittest(function.node) or function.name in hooks.PER_CLASS:
        return None
    return f"{[*function.module.parameters(function.node), 'self'][0]}.addCleanup"


def is_short(module: Module, steps: Sequence[Node]) -> bool:
    """Whether these are few enough lines to be put a level deeper."""
    text = module.between(steps[0].start_byte, steps[-1].end_byte)
    return text.count("\n") < _MOST_LINES_INDENTED


def in_function(guard: Guard, function: Function, step: Node) -> list[Edit]:
    """Guards a test, fixture or set-up hook from this statement of its own on."""
    module, node, guard = function.module, function.node, guard.in_the_style_of(function.module)
    put = module.after if guard.follows else module.before
    if not module.stands_alone(step) or tear_downs.is_in_one(function, step):
        return []
    is_free = not names.locals_of(module, node) & set(guard.manager.replace("(", ".").split("."))
    # A decorator's arguments are worked out once, at import.
    is_fixed = ".dict(" in guard.manager or guard.manager.endswith((", None)", ", False)", ", 0)"))
    can_decorate = is_fixed and function.takes_patchers and is_free
    if guard.monkeypatch and takes_fixtures(function) and not (guard.is_riddle and can_decorate):
        asked = module.add_parameters(node, *guard.fixtures)
        return [*asked, module.before(step, *guard.monkeypatch)]
    if can_decorate:
        return [module.decorate(node, guard.manager)]
    if register := registrar(function):
        lines = guard.cleanup(register, module.unused("patcher", node))
        return [put(step, *lines)] if lines else []
    if function.name in hooks.TEAR_DOWN:
        return _in_hook(guard, function, step)
    is_plain = (guard.function or guard.assigns) and (function.is_test or function.fixture)
    if (function.fixture or function.is_async) and guard.manager and not is_plain:
        return _with_a_patcher(guard, function, step)
    return _in_body(guard, function, step) if is_plain else []


def _with_a_patcher(guard: Guard, function: Function, step: Node) -> list[Edit]:
    module, steps = function.module, tree.body(function.node)
    if function.is_test and is_short(module, rest := steps[steps.index(step) :]):
        return module.wrap(rest, f"with {guard.manager}:")
    patcher = module.unused("patcher", function.node)
    start = module.before(step, f"{patcher} = {guard.manager}", f"{patcher}.start()")
    return [start, *_in_body(Guard(subject="", function=f"{patcher}.stop"), function, step)]


def _in_hook(guard: Guard, hook: Function, step: Node) -> list[Edit]:
    module = hook.module
    owner = "".join(f"{name}." for name in module.parameters(hook.node)[: bool(hook.cls)])
    if guard.function or guard.assigns:
        saving, undo = guard.around(owner)
    elif guard.manager:
        patcher = f"{owner}{names.word_for(guard.subject)}_patcher"
        saving, undo = [f"{patcher} = {guard.manager}", f"{patcher}.start()"], f"{patcher}.stop()"
    else:
        return []
    if saving and not owner:
        saving = [f"global {saving[0].partition(' ')[0]}", *saving]
    edits = [module.before(step, *saving), hooks.to_tear_down(hook, [undo])]
    return [] if _needs_locals(guard, hook) else edits


def _needs_locals(guard: Guard, function: Function) -> bool:
    roots = {one.partition(".")[0] for one in (guard.function, *guard.arguments)}
    return bool(roots & names.locals_of(function.module, function.node) - {"self", "cls"})


def _in_body(guard: Guard, function: Function, step: Node) -> list[Edit]:
    module, steps = function.module, tree.body(function.node)
    saving, undo = guard.around()
    saves = [module.before(step, *saving)] * bool(saving)
    rest = steps[steps.index(step) + guard.follows :]
    if function.fixture:
        last = steps[-1]
        if function.is_generator:
            return [*saves, module.after(last, undo)]
        if last.type == "return_statement":
            return [*saves, module.replace(last.children[0], "yield"), module.after(last, undo)]
        return [*saves, module.after(last, "yield", undo)]
    if not rest:
        return [*saves, module.after(step, undo)]
    is_bare = not (guard.arguments or guard.saved)
    is_taken = "request" in names.used(module, *steps) - set(module.parameters(function.node))
    can_register = takes_fixtures(function) and not is_taken and not guard.assigns
    if not can_register or (is_short(module, rest) and not is_bare):
        return [*saves, *module.wrap(rest, "try:", "finally:", f"    {undo}")]
    line = f"request.addfinalizer({guard.function if is_bare else f'lambda: {undo}'})"
    put = module.after if guard.follows else module.before
    return [*module.add_parameters(function.node, "request"), *saves, put(step, line)]


def in_scope(guard: Guard, module: Module, imports: Imports, scope: Node) -> list[Edit]:
    """Guards each test of a class or module."""
    guard = guard.in_the_style_of(module)
    if guard.only_if:
        lines = [f"if {guard.only_if}:", *hooks.deeper([guard.undo()])]
        edit = hooks.after_each(module, scope, lines)
        return [edit or _as_a_fixture(guard, module, imports, scope, ["yield", *lines])]
    if guard.follows or (guard.resets and guard.arguments):
        return []  # it is about what one test does
    set_up = hooks.set_up_of(module, scope)
    if guard.resets and (edit := hooks.after_each(module, scope, [guard.undo()])):
        return [edit]
    if module.is_unittest(scope):
        lines = guard.cleanup("self.addCleanup")
        return [hooks.to_set_up(module, scope, lines)] if lines else []
    own = (Function(module, one) for one in tree.definitions(scope))
    hosts = [one for one in own if one.is_autouse]
    hosts = [one for one in hosts if not one.scope] + ([Function(module, set_up)] if set_up else [])
    for host in hosts:
        if (steps := tree.body(host.node)) and (edits := in_function(guard, host, steps[0])):
            return edits
    tests = tests_in(module, scope)
    if tests and all(module.is_unittest(one.node) for one in tests):
        return []  # such a file may well be run without pytest
    saving, undo = guard.around()
    if guard.fixtures and not guard.is_riddle:
        lines = [*guard.monkeypatch]
    elif guard.manager:
        lines = [f"with {guard.manager}:", "    yield"]
    else:
        lines = [*saving, "yield", undo]
    return [_as_a_fixture(guard, module, imports, scope, lines)]


def _as_a_fixture(
    guard: Guard, module: Module, imports: Imports, scope: Node, lines: list[str]
) -> Edit:
    fixtures = guard.fixtures if lines == [*guard.monkeypatch] else []
    word = names.word_for(guard.subject)
    owner = names.word_for(guard.subject.rpartition(".")[0])
    called = f"{word}_after_test" if "_" in word or "." not in guard.subject else f"{word}_{owner}"
    name = called if guard.verb == "Call" else f"{guard.verb.split()[0].lower()}_{word}"
    name = module.unused(name, module.root)
    return hooks.define(module, scope, hooks.autouse(imports, scope, name, fixtures, lines))
