"""Keeps a test from leaving a file or folder behind, or from spoiling one that others read."""

import posixpath
from collections.abc import Iterator

from tree_sitter import Node

from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.python import guards, names, tree
from flakewarden.checks.repairs.python.guards import Guard
from flakewarden.checks.repairs.python.leaks import Leak
from flakewarden.checks.repairs.python.paths import is_handed_over, opened_by, spellings
from flakewarden.checks.repairs.python.project import Draft, Function


def _is_tracked(leak: Leak, path: str) -> bool:
    return any(f"{one}/".startswith(f"{path}/") for one in leak.project.sources.paths)


def _private_folder(leak: Leak, maker: Function) -> tuple[list[Edit], list[str], str] | None:
    """The edits and lines that give the maker a folder of its own, and its name."""
    module = maker.module
    if guards.takes_fixtures(maker):
        is_old = module.names(module.root) & {"tmpdir", "tmp_path"} == {"tmpdir"}
        name = "tmpdir" if is_old else "tmp_path"
        return module.add_parameters(maker.node, name), [], name
    if not (register := guards.registrar(maker)):
        return None
    name = module.unused("tmp_dir", maker.node)
    make = leak.project.imports(module).of("tempfile", "TemporaryDirectory")
    return [], [f"{name} = {make}()", f"{register}({name}.cleanup)"], f"{name}.name"


def _moved(leak: Leak, maker: Function, path: str, uses: list[Node]) -> Iterator[Draft]:
    module, imports = maker.module, leak.project.imports(maker.module)
    # If the test only looks there, the product picks the path, and would no longer be watched.
    if not is_handed_over(maker, uses) or not (folder := _private_folder(leak, maker)):
        return
    asked, lines, home = folder
    name, old = module.string(posixpath.basename(path)), module.text(uses[0])
    is_path = "Path(" in old or " / " in old
    if lines:
        join = imports.out_of("pathlib", "Path") if is_path else imports.of("os", "path.join")
        new = f"{join}({home}, {name})"
    else:
        new = f"{home} / {name}" if is_path else f"str({home} / {name})"
    if _is_tracked(leak, path):
        is_file = path in leak.project.sources.paths
        new = f"{imports.of('shutil', 'copy' if is_file else 'copytree')}({old}, {new})"
    step, naming = tree.step_of(uses[0], maker.node), []
    if len(uses) > 1 or (uses[0].parent and uses[0].parent.type == "attribute"):
        word = names.word_for(posixpath.splitext(posixpath.basename(path))[0])
        variable = module.unused(f"{word}_path", maker.node)
        naming, new = [f"{variable} = {new}"], variable
    edits = [*asked, module.at_start(maker.node, *lines), module.before(step, *naming)]
    edits += [module.replace(one, new) for one in uses]
    yield Draft(f"Have {maker.name} keep {posixpath.basename(path)} to itself", module, edits)


def _elsewhere(leak: Leak, maker: Function, path: str) -> Iterator[Draft]:
    """The product picks the path, from the current, the home or the temporary folder."""
    module, first = maker.module, tree.body(maker.node)[0]
    imports = leak.project.imports(module)
    is_fixed = path.startswith(("/", "$TMPDIR/pytest-of-"))
    if is_fixed or not (folder := _private_folder(leak, maker)):
        return
    _, lines, home = folder
    register, variable = guards.registrar(maker) or "", module.string("HOME")
    if path.startswith("~"):
        environ = imports.of("os", "environ")
        guard = Guard(subject="", manager=imports.patcher("dict", environ, f"HOME={home}"))
        more = (
            guard.cleanup(register) if lines else [f"monkeypatch.setenv({variable}, str({home}))"]
        )
    elif path.startswith("$"):
        given = f"{imports.of('tempfile')}, {module.string('tempdir')}"
        guard = Guard(subject="", manager=imports.patcher("object", given, home))
        more = guard.cleanup(register) if lines else [f"monkeypatch.setattr({given}, str({home}))"]
    else:
        chdir, here = imports.of("os", "chdir"), f"{imports.of('os', 'getcwd')}()"
        more = [f"{register}({chdir}, {here})", f"{chdir}({home})"]
        more = more if lines else [f"monkeypatch.chdir({home})"]
    asked = [] if lines else module.add_parameters(maker.node, home, "monkeypatch")
    edits = [*asked, module.before(first, *lines, *more)]
    yield Draft(f"Run {maker.name} in a folder of its own", module, edits)


def _removed(leak: Leak, maker: Function, path: str, uses: list[Node]) -> Iterator[Draft]:
    """Only what the test made, and only where the test names it or the project holds it."""
    module, imports = maker.module, leak.project.imports(maker.module)
    if not leak.statement or not leak.clues or _is_tracked(leak, path):
        return
    uses = uses or opened_by(module, leak.statement) * (len(leak.stack) == 1)
    if path.startswith("~") or (not uses and path.startswith(("/", "$"))):
        return
    written = module.text(uses[0]) if uses else module.string(path)
    if uses and (sides := tree.assignment(tree.statement_of(uses[0]))) and sides[1] == uses[0]:
        written = module.text(sides[0])
    remover = ("shutil", "rmtree") if leak.clues.what == "folder" else ("os", "remove")
    guard = Guard(subject=path, function=imports.of(*remover), arguments=(written,), follows=True)
    step = tree.step_of(leak.statement, maker.node)
    if names.has_assertion(module, step):
        # That statement may fail before or after it has made the file.
        function = guard.function
        if leak.clues.what == "file":
            function = f"{imports.out_of('pathlib', 'Path')}({written}).unlink"
        given = (
            (written, "ignore_errors=True") if leak.clues.what == "folder" else ("missing_ok=True",)
        )
        guard = Guard(subject=path, function=function, arguments=given)
    if edits := guards.in_function(guard, maker, step):
        yield Draft(f"Remove {posixpath.basename(path)} after {maker.title}", module, edits)


def _written_back(leak: Leak, maker: Function, path: str) -> Iterator[Draft]:
    """For a tracked file that the product changes, at a path of its own choosing."""
    module = maker.module
    if path not in leak.project.sources.paths:
        return
    shared = posixpath.commonpath([posixpath.dirname(path), posixpath.dirname(module.path)])
    up = posixpath.relpath(module.path, shared or ".").count("/")
    here = f"{leak.project.imports(module).out_of('pathlib', 'Path')}(__file__)"
    folder = f"{here}.parents[{up}]" if up else f"{here}.parent"
    word = names.word_for(posixpath.splitext(posixpath.basename(path))[0])
    name, first = module.unused(f"{word}_path", maker.node), tree.body(maker.node)[0]
    naming = f"{name} = {folder} / {module.string(posixpath.relpath(path, shared or '.'))}"
    guard = Guard(subject=word, function=f"{name}.write_bytes", saved=f"{name}.read_bytes()")
    is_local = maker.is_test or maker.fixture or guards.registrar(maker)
    if is_local and (edits := guards.in_function(guard, maker, first)):
        summary = f"Restore {posixpath.basename(path)} after {maker.title}"
        yield Draft(summary, module, [module.before(first, naming), *edits])


def private_files(leak: Leak) -> Iterator[Draft]:
    clues, maker = leak.clues, leak.maker
    if not clues or not clues.is_on_disk or not maker:
        return
    path = clues.subject.rstrip("/")
    if "<" in path:
        return  # it is in a temporary folder already, whose name is not known
    uses = spellings(maker, path)
    if uses:
        yield from _moved(leak, maker, path, uses)
    if not _is_tracked(leak, path):
        yield from _elsewhere(leak, maker, path)
    if clues.change == "added":
        yield from _removed(leak, maker, path, uses)
    yield from _written_back(leak, maker, path)
    if maker != leak.victim and not _is_tracked(leak, path):
        own = spellings(leak.victim, path)
        yield from _moved(leak, leak.victim, path, own) if own else ()
        yield from _elsewhere(leak, leak.victim, path)
