"""Seeds a test's own generator."""

import re
from collections.abc import Iterable, Iterator

from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.repairs.candidate import Candidate, WouldHide
from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.entries.places import Case, InPython
from flakewarden.checks.repairs.links import Piece, draws_meet_product
from flakewarden.checks.repairs.python import draws, tree
from flakewarden.checks.repairs.python.imports import Imports
from flakewarden.checks.repairs.python.leaks import stack_of
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.script import draws as script_draws
from flakewarden.checks.repairs.script.imports import from_framework
from flakewarden.checks.repairs.script.outline import named_test
from flakewarden.checks.signatures import messages
from flakewarden.checks.teeth.braced_forms import parts

_SEEDS = (0, 1, 2, 3, 4, 42)  # under some of them the test fails every time
_MAKERS = re.compile(r"random\.Random|numpy\.random\.(?:RandomState|default_rng)")
_SET_UPS = ("setUp", "setup_method", "setup_function")


def _is_the_tests_own(case: Case) -> bool:
    """A seed would hide a fault of the product, if that draws, or raises an error on some draws."""
    failure = case.diagnosis.failure
    raiser = failure and messages.read(failure).raiser
    own = {path.rpartition("/")[2] for path in case.sources.paths if case.is_test_code(path)}
    is_raised_by_test = not raiser or raiser.file.rpartition("/")[2] in own
    return case.is_test_code(case.culprit.file) and is_raised_by_test


def _refuse_to_hide(case: Case, pieces: Iterable[Piece] | None) -> None:
    """Raises WouldHide unless the pieces are known, and keep the draws from the product."""
    if pieces is None or draws_meet_product(pieces):
        raise WouldHide(
            f"Seed the generator of {case.test_name}",
            "What the test draws at random may go into the product, which may be wrong for some "
            "values. A seed would hide that. Mend the product, or have the test draw only values "
            "for which its assertion should hold.",
        )


def _lines(case: Case, path: str) -> set[int]:
    """Those of this file through which any of the test's draws came in."""
    found = (one for one in case.diagnosis.culprits if one.kind == "generator")
    return {frame.line for one in found for frame in stack_of(one) if frame.file == path}


def _python_pieces(case: Case, drawer: InPython) -> Iterable[Piece] | None:
    """None for a draw outside the test's file, from where it is not followed."""
    module, test = drawer.module, case.diagnosis.test
    if not f"/{module.path}".endswith(f"/{TestId.parse(test).container}"):
        return None
    drawing = filter(None, map(module.statement_at, _lines(case, module.path)))
    return draws.pieces(module, module.test(test), [*drawing])


def _summary(case: Case, seed: int) -> str:
    return f"Seed the generator of {case.test_name} with {seed}"


def in_python(case: Case) -> Iterator[Candidate]:
    places = list(case.in_python()) if _is_the_tests_own(case) else []
    # A seed inside a helper would give each of its calls the same draws.
    own = (p for p in places if p.is_run_by_pytest or p.module.name(p.function) in _SET_UPS)
    if not (place := next(own, None)):
        return
    _refuse_to_hide(case, _python_pieces(case, place))
    module = place.module
    unseeded = [
        tree.field(call, "arguments")
        for call, name in draws.calls(module, place.function)
        if _MAKERS.fullmatch(name) and not tree.arguments(call)
    ]
    origin = str(case.culprit.clues.get("module"))
    for seed in _SEEDS:
        summary = _summary(case, seed)
        if unseeded:
            edits = [module.replace(one, f"({seed + at})") for at, one in enumerate(unseeded)]
            yield module.candidate(summary, edits)
        elif case.culprit.clues.get("through") == "faker":
            imports = Imports(module)
            line = f"{imports.out_of('faker', 'Faker.seed')}({seed})"
            yield module.candidate(summary, [*imports.edits, module.at_start(place.function, line)])
        elif kept := _kept_generator(places[0], module):
            line = f"{kept}.seed({seed})"
            yield module.candidate(summary, [module.at_start(place.function, line)])
        elif origin in draws.GENERATORS:
            write = draws.own_generator if place is places[0] else draws.shared_generator
            yield module.candidate(summary, write(module, place.function, origin, seed))


def _kept_generator(draw: InPython, module: Module) -> str | None:
    """The module's own generator, if this statement draws from it."""
    for name, value in tree.assignments(module.root):
        maker = next((made for call, made in draws.calls(module, value) if call == value), "")
        is_drawn = module.text(name) in draw.module.names(draw.statement)
        if is_drawn and maker in (f"{origin}.{kind}" for origin, kind in draws.GENERATORS.items()):
            return module.text(name)
    return None


def in_script(case: Case) -> Iterator[Candidate]:
    """JavaScript has no generator that takes a seed, so the test gets Park and Miller's."""
    if not (_is_the_tests_own(case) and (place := next(case.in_script(), None))):
        return
    script, block, _ = place
    test = block if block.kind == "test" else named_test(script, case.diagnosis.test)
    drawing = _lines(case, script.path)
    _refuse_to_hide(case, script_draws.pieces(script, test, drawing) if test else None)
    lines = (one.line for one in case.diagnosis.culprits if one.file == script.path)
    culprits = [*filter(None, map(script.statement_at, filter(None, lines)))]
    helpers = [one for one in culprits if not tree.holds(block.body, one)]
    calls = {
        one
        for scope in (block.body, *helpers)
        for one in script.find("member_expression", within=scope)
        if script.text(one) == "Math.random"
    }
    state, random = script.unused("seed"), script.unused("seededRandom")
    drawer = f"const {random} = () => ({state} = ({state} * 48271) % 2147483647) / 2147483647;"
    for seed in (12345 * (one + 1) for one in _SEEDS if calls):
        made = [f"let {state} = {seed};", drawer]
        if helpers:  # each test starts it anew, or its draws would depend on those before it
            top = next(one for one in parts(script.root) if any(tree.holds(one, d) for d in calls))
            again = ["beforeEach(() => {", f"\t{state} = {seed};", "});", ""]
            edits = [*from_framework(script, "beforeEach"), script.before(top, made + again)]
        else:
            edits = [script.before(parts(block.body)[0], made)]
        edits += (Edit(*one.byte_range, random) for one in calls)
        yield script.candidate(_summary(case, seed), edits)
