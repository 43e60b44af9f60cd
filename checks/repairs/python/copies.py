"""Gives one test an object of its own, and leaves the shared one to the rest."""

from collections.abc import Iterator, Sequence

from tree_sitter import Node

from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.python import hooks, marks, names, tree
from flakewarden.checks.repairs.python.imports import imports_of, meaning
from flakewarden.checks.repairs.python.leaks import Leak
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.project import (
    Draft,
    Function,
    callee,
    functions_in,
    is_product,
)
from flakewarden.checks.repairs.python.shared import (
    Shared,
    at_hand,
    may_be_held,
    shared_fixtures,
    shared_objects,
)

_MOST_LINES_REPEATED = 4
_FEW_USERS = 4
_COPY_THEMSELVES = ("dict", "list", "set", "OrderedDict", "defaultdict", "deque", "ndarray")
_READS = ("comparison_operator", "for_statement", "for_in_clause")
_HANDS_ON = (
    "argument_list",
    "keyword_argument",
    "return_statement",
    "yield",
    "expression_list",
    "tuple",
)


def _local_name(shared: Shared, user: Function, suffix: str = "") -> str:
    word = shared.word.strip("_")
    word = word.lower() if word.isupper() else word
    if word == shared.name and not suffix:
        return word  # it hides the module's
    is_taken = word in names.used(user.module, user.node) | names.bound(
        user.module, *(one for one in tree.body(user.module.root) if one.type in tree.IMPORTS)
    )
    return user.module.unused(f"{word}{suffix or '_own'}", user.node) if is_taken else word


def _first_use(user: Function, uses: Sequence[Node]) -> Node | None:
    if not uses or not tree.holds(tree.field(user.node, "body"), uses[0]):
        return None
    step = tree.step_of(uses[0], user.node)
    return step if user.module.stands_alone(step) else None


def with_its_own(shared: Shared, user: Function, more: Sequence[str] = ()) -> list[Edit]:
    """The test builds its own, and then runs `more`, in which the object has its old name."""
    module, name = user.module, _local_name(shared, user)
    lines, uses = shared.building(name), shared.uses(user.node)
    if not lines or len(lines) > _MOST_LINES_REPEATED or not (step := _first_use(user, uses)):
        return []
    if shared.word in names.declared_global(module, user.node) or shared.is_handed_on(user):
        return []
    more = [line.replace(shared.name, name) for line in more]
    return [module.before(step, *lines, *more), *shared.renamed(user.node, name)]


def _hosts(leak: Leak) -> list[Function]:
    """The maker, and what sets up for it alone."""
    if not (maker := leak.maker):
        return []
    set_up = hooks.set_up_of(maker.module, maker.cls or maker.module.root)
    hosts = [maker, *(one for one in leak.project.fixtures_of(maker) if not one.scope)]
    return hosts + ([Function(maker.module, set_up)] if set_up else [])


def _shallowly_copied(module: Module, node: Node) -> Node | None:
    """The `x` of `copy.copy(x)`, `list(x)`, `x.copy()`, `x[:]`, `{**x}` and the like."""
    inner = tree.parts(node)
    if node.type == "subscript":
        return inner[0] if module.text(inner[-1]) == ":" else None
    if node.type in ("list", "dictionary") and len(inner) == 1:
        return tree.parts(inner[0])[0] if inner[0].type.endswith("_splat") else None
    if node.type != "call":
        return None
    name, given = meaning(module, callee(module, node)), tree.arguments(node)
    if len(given) == 1 and name in ("copy.copy", "list", "dict"):
        return given[0]
    return tree.parts(inner[0])[0] if not given and name.endswith(".copy") else None


def deepened(leak: Leak) -> Iterator[Draft]:
    """The tests meant to work on a copy, and it is too shallow."""
    clues = leak.clues
    if not clues or clues.what not in ("value", "parameter"):
        return
    # A shallow copy has its own first level.
    above = clues.path[: -1 if clues.change == "mutated" else -2]
    held = {step.name for step in above if step.by == "attribute"} | {clues.subject}
    held |= {clues.fixture.name} if clues.fixture else set()
    # A class of the tests' own may copy its data as it is built.
    home = leak.project.module(clues.module_file) if may_be_held(leak) else None
    cls = home and clues.path and home.member(home.root, clues.path[0].name)
    methods = functions_in(home, cls) if home and cls else []
    for host in dict.fromkeys([*_hosts(leak), *(one for one in methods if not one.is_test)]):
        if found := [*_deep_for_shallow(leak, host, held)]:
            summary = f"Give {host.title} a deep copy of {found[0][0]}"
            yield Draft(summary, host.module, [edit for _, edit in found])


def _deep_for_shallow(leak: Leak, host: Function, held: set[str]) -> Iterator[tuple[str, Edit]]:
    module = host.module
    for node in tree.nodes(tree.field(host.node, "body")):
        source = _shallowly_copied(module, node)
        if not source or (node.parent and node.parent.type in _READS) or names.is_bound(node):
            continue
        if (word := module.text(source).partition("[")[0].rpartition(".")[2]) in held:
            deep = leak.project.imports(module).of("copy", "deepcopy")
            yield word, module.replace(node, f"{deep}({module.text(source)})")


def with_its_neighbours(leak: Leak) -> Iterator[Draft]:
    """One leak may make up for another, so the file's shallow copies of the data go with it."""
    module, path = leak.module, leak.clues.path if leak.clues else ()
    if not path or not (draft := next(for_the_polluter(leak), None)):
        return
    others = (one for one in functions_in(module, module.root) if one != leak.maker)
    name = path[0].name
    if more := [edit for one in others for _, edit in _deep_for_shallow(leak, one, {name})]:
        yield Draft(f"Have the tests change deep copies of {name}", module, [*draft.edits, *more])


def _of_the_state(leak: Leak, module: Module, code: str, *, is_flat: bool) -> str:
    clues = leak.clues
    kind = clues and (clues.type if clues.change == "mutated" else clues.holder_type)
    if is_flat and kind and kind.rpartition(".")[2] in _COPY_THEMSELVES:
        return f"{code}.copy()"
    return f"{leak.project.imports(module).of('copy', 'deepcopy')}({code})"


def under_a_local_name(leak: Leak) -> Iterator[Draft]:
    """The polluter names a part of shared data, changes it, and goes on to use it as its own."""
    module, maker, statement = leak.module, leak.maker, leak.statement
    if not maker or not statement or len(leak.stack) > 1 or not may_be_held(leak):
        return
    sides, called = tree.assignment(statement), tree.call(statement)
    is_deletion = statement.type == "delete_statement"
    changed = sides[0] if sides else tree.parts(called or statement)[0]
    if not (sides or called or is_deletion) or changed.type not in ("attribute", "subscript"):
        return
    name, steps = module.text(tree.root_of(changed)), tree.body(maker.node)
    at = steps.index(tree.step_of(statement, maker.node))
    values = names.values_of(module, name, steps[:at])
    is_used = name in names.read(module, *steps[at + 1 :])
    if values and is_used and values[-1].type in ("identifier", "attribute", "subscript"):
        is_flat = tree.parts(changed)[0] == tree.root_of(changed)
        copy = _of_the_state(leak, module, module.text(values[-1]), is_flat=is_flat)
        summary = f"Have {maker.title} change a copy of {module.text(values[-1])}"
        yield Draft(summary, module, [module.replace(values[-1], copy)])


def in_the_set_up(leak: Leak) -> Iterator[Draft]:
    """A set-up hook or a fixture hands out the same data to each test."""
    clues = leak.clues
    if not clues or clues.what != "value" or not clues.path or not clues.module_file:
        return
    name, depth = clues.path[0].name, len(clues.path) + (clues.change == "mutated")
    is_class = names.is_of_a_class(name)
    if depth < 2 or is_class or (is_product(clues.module_file) and not name.isupper()):
        return
    if any(shared.word == name and not shared.is_data for shared in shared_objects(leak)):
        return  # an object is better built anew
    for host in (one for one in _hosts(leak) if not one.is_test):
        module, edits = host.module, []
        for node in tree.nodes(tree.field(host.node, "body")):
            is_it = node.type in ("identifier", "attribute") and not names.is_bound(node)
            is_it = is_it and module.text(node).rpartition(".")[2] == name
            is_handed = node.parent and node.parent.type in (*_HANDS_ON, "assignment")
            is_whole = node.parent and (node.parent.type != "argument_list" or _is_kept(node))
            if is_it and is_handed and is_whole:
                copy = _of_the_state(leak, module, module.text(node), is_flat=depth == 2)
                edits.append(module.replace(node, copy))
        if edits:
            yield Draft(f"Give {host.title} a copy of {name}", module, edits)


def _is_kept(argument: Node) -> bool:
    """Whether what is made of it is assigned or handed out."""
    return not tree.call(tree.statement_of(argument))


def for_the_polluter(leak: Leak) -> Iterator[Draft]:
    """For it alone, and then, for data, also for the few tests that make the same call."""
    drafts = [*_for_one(leak)]
    yield from drafts[:1]
    is_data = drafts and all(one.is_data for one in shared_objects(leak))
    alike = leak.alike() if is_data else []
    every = [*filter(None, (next(_for_one(one), None) for one in alike))]
    if 1 < len(every) <= _FEW_USERS:
        edits = [edit for one in every for edit in one.edits]
        yield Draft(f"{drafts[0].summary}, and its siblings too", leak.module, edits)
    yield from drafts[1:]


def _for_one(leak: Leak) -> Iterator[Draft]:
    """A new one where it is built by a call, and a copy where it is data."""
    if not (maker := leak.maker) or not (maker.is_test or maker.fixture):
        return
    module = leak.module
    for shared in shared_objects(leak) if module is leak.victim.module else ():
        if shared.is_handed_on(maker):
            continue
        uses = shared.uses(maker.node)
        if not shared.is_data and (edits := with_its_own(shared, maker)):
            yield Draft(f"Give {maker.name} its own {shared.word}", module, edits)
        yield from _copied(maker, uses, _local_name(shared, maker, "_copy"), _copy(leak, shared))
    if uses := _given_data(leak, maker):
        written = module.text(uses[0])
        name = written.rpartition(".")[2].lower()
        local = module.unused(f"{name}_copy" if name == written else name, maker.node)
        is_flat = bool(leak.clues and len(leak.clues.path) == 1 and not leak.clues.keys)
        yield from _copied(
            maker, uses, local, _of_the_state(leak, module, written, is_flat=is_flat)
        )
    is_on_disk = leak.clues and leak.clues.is_on_disk
    for fixture in shared_fixtures(leak) if may_be_held(leak) and not is_on_disk else ():
        yield from _copied_parameter(leak, maker, fixture.name)


def of_its_cases(leak: Leak) -> Iterator[Draft]:
    """The polluter changes a value of `parametrize`, which its own or another's cases share."""
    clues, maker = leak.clues, leak.maker
    if not clues or not maker or clues.what not in ("value", "parameter"):
        return
    tables = {step.name for step in clues.path[:2]}
    given = {clues.subject} if clues.what == "parameter" else marks.cases_from(maker, tables)
    for name in filter(given.__contains__, [*at_hand(leak), clues.subject]):
        yield from _copied_parameter(leak, maker, name)


def _copied_parameter(leak: Leak, user: Function, name: str) -> Iterator[Draft]:
    module = user.module
    uses = names.places_of(module, name, user.node)
    if step := _first_use(user, [one for one in uses if not names.is_bound(one)]):
        line = f"{name} = {leak.project.imports(module).of('copy', 'deepcopy')}({name})"
        yield Draft(f"Give {user.name} a copy of {name}", module, [module.before(step, line)])


def of_common_data(leak: Leak) -> Iterator[Draft]:
    """A copy of a table that many tests only read."""
    for shared in shared_objects(leak):
        if not shared.is_data or shared.cls or not leak.maker:
            continue
        if len(shared.users()) > _FEW_USERS:
            yield from for_the_polluter(leak)


def _copy(leak: Leak, shared: Shared) -> str:
    clues = leak.clues
    is_shallow = clues and not shared.cls and len(clues.path) == 2 and clues.change != "mutated"
    if shared.is_data and (is_shallow or _is_flat(shared.value)):
        return f"{shared.name}.copy()"
    return f"{leak.project.imports(shared.module).of('copy', 'deepcopy')}({shared.name})"


def _is_flat(literal: Node) -> bool:
    inner = (one for part in tree.parts(literal) for one in tree.nodes(part))
    return not any(one.type in ("list", "dictionary", "set", "identifier") for one in inner)


def _given_data(leak: Leak, user: Function) -> list[Node]:
    """Where the test names the data that it spoils, where no patch could build that anew."""
    clues, module = leak.clues, user.module
    if not clues or clues.what != "value" or not clues.path or not clues.module_file:
        return []
    name = clues.path[0].name
    is_changed_inside = clues.change == "mutated" or len(clues.path) > 1
    is_class = names.is_of_a_class(name)
    is_data = name.isupper() or not is_product(clues.module_file)
    is_only_here = clues.module_file == module.path == leak.victim.module.path
    is_only_here = is_only_here and any(shared_objects(leak))
    if not is_changed_inside or not is_data or is_class or is_only_here:
        return []
    imported = {one.name.partition(".")[0] for one in imports_of(module)}
    uses = []
    for root, node in names.mentions(module, user.node):
        while root in imported and not module.text(node).endswith(name) and _is_dotted(node):
            node = node.parent or node
        if module.text(node).rpartition(".")[2] == name and root in at_hand(leak):
            uses.append(node)
    return uses


def _is_dotted(node: Node) -> bool:
    return bool(node.parent and node.parent.type == "attribute")


def _copied(user: Function, uses: Sequence[Node], name: str, copy: str) -> Iterator[Draft]:
    module = user.module
    if not (step := _first_use(user, uses)) or any(map(names.is_bound, uses)):
        return
    sides, parent = tree.assignment(step), uses[0].parent
    is_given = parent and parent.type in _HANDS_ON
    if len(uses) == 1 and (is_given or (sides and tree.holds(sides[1], uses[0]))):
        edits = [module.replace(uses[0], copy)]
    else:
        edits = [module.before(step, f"{name} = {copy}"), *(module.replace(u, name) for u in uses)]
    yield Draft(f"Give {user.name} a copy of {module.text(uses[0])}", module, edits)
