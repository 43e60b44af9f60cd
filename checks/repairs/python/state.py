"""The repairs of leaked state in pytest, in the order in which a maintainer would want them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice

from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.diagnosis.model import OF_STATE
from flakewarden.checks.repairs.candidate import Candidate, Sources, WouldHide
from flakewarden.checks.repairs.python import (
    accessors,
    at_import,
    copies,
    decorators,
    echoes,
    files,
    fresh,
    inherited,
    leaning,
    older,
    patching,
    per_test,
    product,
    records,
    reloading,
    scopes,
    set_ups,
    siblings,
    tear_downs,
    tidying,
    tree,
    undoing,
)
from flakewarden.checks.repairs.python.hooks import set_up_of
from flakewarden.checks.repairs.python.leaks import Leak, guesses, leaks_of, others_of
from flakewarden.checks.repairs.python.project import Draft, Function, Project
from flakewarden.checks.signatures import messages

# A way yields drafts for one shape of leak, which its docstring tells, and nothing for others.
_Way = Callable[[Leak], Iterable[Draft]]

_FOR_A_POLLUTER: tuple[_Way, ...] = (
    fresh.seeded_again,
    fresh.own_generator,
    fresh.own_loop,
    reloading.with_its_names_put_back,
    reloading.once_more,
    inherited.its_base_hook,
    tear_downs.to_what_was_there,
    decorators.into_the_test,
    copies.deepened,
    copies.under_a_local_name,
    copies.of_its_cases,
    scopes.of_what_holds_it,
    scopes.of_what_names_it,
    copies.in_the_set_up,
    copies.of_common_data,
    per_test.per_test,
    at_import.for_its_tests,
    patching.as_a_patch,
    at_import.for_its_imports,
    at_import.for_its_own_lines,
    patching.stopped,
    fresh.own_stream,
    undoing.whatever_happens,
    files.private_files,
    undoing.in_a_common_fixture,
    undoing.as_its_siblings_do,
    records.in_its_own_file,
    fresh.own_count,
    undoing.for_a_counter,
    undoing.in_their_fixture,
    undoing.where_many_pollute,
    undoing.round_a_tear_down,
    undoing.by_its_opposite,
    copies.for_the_polluter,
    copies.with_its_neighbours,
    accessors.by_its_accessors,
    per_test.built_again,
    siblings.victim_apart,
    siblings.own_fixture,
    undoing.in_a_lone_polluter,
    undoing.in_the_maker,
    undoing.by_its_receiver,
    at_import.as_it_tears_down,
    undoing.in_the_victim,
    undoing.in_a_fixture_of_the_victim,
    scopes.of_any_set_up,
    undoing.in_the_whole_file,
    undoing.in_the_whole_folder,
    accessors.to_what_it_expects,
    records.inside_its_own_object,
    fresh.without_dead_classes,
    undoing.through_private_names,
)
_FOR_A_SETTER: tuple[_Way, ...] = (
    leaning.its_fixture,
    leaning.its_import,
    leaning.its_search_path,
    leaning.its_value,
    leaning.its_loader,
)
_MOST_OF_A_WAY, _MOST_CANDIDATES = 3, 20
_MOST_FILES = 4


def state_repairs(diagnosis: Diagnosis, sources: Sources) -> Iterator[Candidate]:
    return older.for_its_oldest_python(_written(diagnosis, sources), diagnosis, sources)


def _written(diagnosis: Diagnosis, sources: Sources) -> Iterator[Candidate]:
    project = Project(sources)
    is_of_state = diagnosis.mechanism in OF_STATE
    # A polluter can be mended even if the victim is a doctest, or inherited from elsewhere.
    tests = [diagnosis.test, *diagnosis.polluters] if is_of_state else []
    if not (victim := next(filter(None, map(project.test, tests)), None)):
        return
    plans = _for_leaning if diagnosis.leans_on else _for_pollution
    seen = []
    for drafts in plans(diagnosis, project, victim):
        if (found := project.candidate(victim, *drafts)) and found.files not in seen:
            seen.append(found.files)
            yield found
        if len(seen) == _MOST_CANDIDATES:
            return


def _drafts(leak: Leak, ways: Sequence[_Way]) -> list[Draft]:
    return [draft for way in ways for draft in islice(way(leak), _MOST_OF_A_WAY)]


def _ways(leak: Leak) -> Sequence[_Way]:
    return [leaning.its_arguments] if leak.reads_arguments else _FOR_A_POLLUTER


def _for_pollution(
    diagnosis: Diagnosis, project: Project, victim: Function
) -> Iterator[Sequence[Draft]]:
    leaks = [*leaks_of(diagnosis, project, victim)]
    if not leaks:
        guessed = [*guesses(diagnosis, project, victim)]
        yield from ([one] for way in _FOR_A_POLLUTER for leak in guessed for one in way(leak))
        return
    in_the_product = [product.is_its_fault(leak) for leak in leaks]
    options = [
        _drafts(leak, [product.at_the_root] if is_fault else _ways(leak))
        for leak, is_fault in zip(leaks, in_the_product, strict=True)
    ]
    if not any(in_the_product):
        everywhere = [one for leak in leaks for one in patching.as_patches_everywhere(leak)]
        yield from [everywhere] * (1 < len({one.module for one in everywhere}) <= _MOST_FILES)
        yield from ([one] for one in _common(options))
    yield from _together(options)
    if not any(in_the_product):
        # One reset may cure them all.
        yield from ([one] for one in chain(*options))


def _common(options: Sequence[Sequence[Draft]]) -> list[Draft]:
    """Those that are offered for every leak, and so cure them with one change."""
    return [one for one in options[0] if all(one in some for some in options[1:])]


def _together(options: Sequence[Sequence[Draft]]) -> Iterator[Sequence[Draft]]:
    """The best for every leak, then the second best, and so on."""
    if options and all(options):
        for rank in range(max(map(len, options))):
            yield [some[min(rank, len(some) - 1)] for some in options]


def _seeds(leak: Leak) -> bool:
    return bool(leak.statement and "seed" in leak.module.text(leak.statement))


def _failing_lines(diagnosis: Diagnosis, victim: Function) -> dict[str, int]:
    """By their functions' names, where it is a fixture or hook that fails and not the test."""
    frames = messages.read(diagnosis.failure).frames if diagnosis.failure else ()
    lines = {one.function: int(one.line or 0) for one in frames}
    return {} if victim.name in lines else lines


def _for_leaning(
    diagnosis: Diagnosis, project: Project, victim: Function
) -> Iterator[Sequence[Draft]]:
    leaks = [*leaks_of(diagnosis, project, victim)]
    if any(fresh.is_of_draws(one) and not _seeds(one) for one in leaks):
        return  # drawing as much as the other test did would only pin the luck
    setters = [*dict.fromkeys(filter(None, map(project.test, others_of(diagnosis))))]
    if victim in setters:
        return  # one of its cases leans on another, which only its author can untangle
    failing = _failing_lines(diagnosis, victim)
    if last := next((one for one in tear_downs.hooks_after(victim) if one.name in failing), None):
        yield from ([one] for one in tidying.in_a_tear_down(project, last, failing[last.name]))
        return  # a set-up would be there only for the tear-down's sake
    if reason := echoes.why_no_set_up(victim, setters):
        raise WouldHide("Give the test its own set-up", reason)
    yield from ([one] for one in tidying.whether_or_not_it_is_there(victim))
    yield from ([one] for one in tidying.with_what_it_removes(project, victim))
    yield from ([one] for leak in leaks for one in leaning.its_arguments(leak))
    yield from _together([_drafts(leak, _FOR_A_SETTER) for leak in leaks])
    yield from ([one] for leak in leaks for one in leaning.its_folder(leak))
    # What a fixture misses, the test's own lines would come too late to give it.
    needy = next((one for one in project.fixtures_of(victim) if one.name in failing), victim)
    for setter in setters:
        yield from ([one] for one in leaning.a_fixture_like(project, needy, setter))
    yield from ([one] for one in set_ups.its_set_up(project, needy, leaks, setters))
    yield from _together([[*leaning.its_preamble(leak)] for leak in leaks])
    # It may be its own set-up that fails.
    if hook := victim.cls and set_up_of(victim.module, victim.cls):
        user = Function(victim.module, hook)
        if user not in (leak.maker for leak in leaks) and tree.body(hook):
            yield from ([one] for one in set_ups.its_set_up(project, user, leaks, setters))
    for setter in setters if not leaks else ():
        for fixture in project.fixtures_of(setter):
            leak = Leak(project, victim, fixture.module, fixture)
            yield from ([one] for one in leaning.its_fixture(leak))
