"""Seeds a test's own generator."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from flakewarden.checks.repairs.candidate import Candidate
from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.entries.places import Case, InPython
from flakewarden.checks.repairs.python import tree
from flakewarden.checks.repairs.python.imports import Imports, meaning
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.script.source import parts
from flakewarden.checks.signatures import messages

_SEEDS = (0, 1, 2, 3, 4, 42)  # under some of them the test fails every time
_GENERATORS = {"random": "Random", "numpy.random": "RandomState"}
_MAKERS = re.compile(r"random\.Random|numpy\.random\.(?:RandomState|default_rng)")


def _is_the_tests_own(case: Case) -> bool:
    """A seed would hide a fault of the product, if that draws, or raises an error on some draws."""
    failure = case.diagnosis.failure
    raiser = failure and messages.read(failure).raiser
    own = {path.rpartition("/")[2] for path in case.sources.paths if case.is_test_code(path)}
    is_raised_by_test = not raiser or raiser.file.rpartition("/")[2] in own
    return case.is_test_code(case.culprit.file) and is_raised_by_test


def _calls(module: Module, scope: Node) -> Iterator[tuple[Node, str]]:
    for call in (one for one in tree.nodes(scope) if one.type == "call"):
        yield call, meaning(module, module.text(tree.field(call, "function")))


def in_python(case: Case) -> Iterator[Candidate]:
    places = list(case.in_python()) if _is_the_tests_own(case) else []
    # A seed inside a helper would give each of its calls the same draws.
    if not (place := next((one for one in places if one.is_run_by_pytest), None)):
        return
    module, summary = place.module, f"Seed the generator of {case.test_name}"
    unseeded = [
        tree.field(call, "arguments")
        for call, name in _calls(module, place.function)
        if _MAKERS.fullmatch(name) and not tree.arguments(call)
    ]
    origin = str(case.culprit.clues.get("module"))
    for seed in _SEEDS:
        if unseeded:
            edits = [module.replace(one, f"({seed + at})") for at, one in enumerate(unseeded)]
            yield module.candidate(summary, edits)
        elif origin in _GENERATORS:
            write = _own_generator if place is places[0] else _shared_generator
            yield module.candidate(summary, write(place, origin, seed))


def _own_generator(place: InPython, origin: str, seed: int) -> list[Edit]:
    """Leaves the shared generator as it is, for the tests that follow."""
    module, function, _ = place
    draws = [
        (tree.field(call, "function"), name.rpartition(".")[2])
        for call, name in _calls(module, function)
        if name.rpartition(".")[0] == origin
    ]
    if not draws:
        return _shared_generator(place, origin, seed)
    imports, rng = Imports(module), module.unused("rng", function)
    made = f"{rng} = {imports.of(origin, _GENERATORS[origin])}({seed})"
    uses = (module.replace(called, f"{rng}.{name}") for called, name in draws)
    return [*imports.edits, module.at_start(function, made), *uses]


def _shared_generator(place: InPython, origin: str, seed: int) -> list[Edit]:
    imports = Imports(place.module)
    line = f"{imports.of(origin, 'seed')}({seed})"
    return [*imports.edits, place.module.at_start(place.function, line)]


def in_script(case: Case) -> Iterator[Candidate]:
    """JavaScript has no generator that takes a seed, so the test gets Park and Miller's."""
    if not (_is_the_tests_own(case) and (place := next(case.in_script(), None))):
        return
    script, block, _ = place
    members = script.find("member_expression", within=block.body)
    draws = [one for one in members if script.text(one) == "Math.random"]
    state, random = script.fresh_name("seed"), script.fresh_name("seededRandom")
    for seed in _SEEDS if draws else ():
        lines = [
            f"let {state} = {12345 * (seed + 1)};",
            f"const {random} = () => ({state} = ({state} * 48271) % 2147483647) / 2147483647;",
        ]
        edits = [script.before(parts(block.body)[0], lines)]
        edits += (Edit(*one.byte_range, random) for one in draws)
        yield script.candidate(f"Seed the generator of {case.test_name}", edits)
