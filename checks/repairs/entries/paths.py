"""Gives a test a private folder in place of a fixed path."""

import posixpath
from collections.abc import Iterator

from tree_sitter import Node

from flakewarden.checks.repairs.candidate import Candidate
from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.entries.places import Case, InPython, InScript
from flakewarden.checks.repairs.python import tree
from flakewarden.checks.repairs.python.imports import Imports, meaning
from flakewarden.checks.repairs.script.imports import from_framework, imported
from flakewarden.checks.repairs.script.outline import scopes_around
from flakewarden.checks.repairs.script.source import Script, arguments
from flakewarden.checks.teeth.braced_forms import parts

_SHARED_FOLDERS = ("/tmp", "/var/tmp", ".")


def _private_name(written: str, path: str) -> str | None:
    """What a literal becomes inside the private folder, if it spells the path or its start."""
    if not written or "\\" in written or "\n" in written:
        return None
    written, path = posixpath.normpath(written), posixpath.normpath(path)
    if written == "/" or not f"{path}/".startswith(f"{written}/"):
        return None
    return "" if written in _SHARED_FOLDERS else posixpath.basename(written)


def _last_name(written: str, path: str) -> str | None:
    """The last literal of a join, such as `HERE / "out"`, if it spells a part of the path."""
    name = written[1:-1].strip("/") if written[:1] in ("'", '"') else ""
    return name if name not in ("", ".", "..") and f"/{name}/" in f"/{path}/" else None


def _set_ups(place: InPython) -> Iterator[InPython]:
    """The fixtures and the `setUp` that may have made the path for this function."""
    module, function, statement = place
    cls = tree.around(function, tree.CLASS)
    for scope in (*(module.lineage(cls) if cls else ()), module.root):
        for name in ("setUp", *module.parameters(function)):
            if (found := module.member(scope, name)) and found.type == tree.FUNCTION:
                yield InPython(module, found, statement)


def in_python(case: Case) -> Iterator[Candidate]:
    path = str(case.culprit.clues.get("path", case.culprit.name))
    summary = f"Give {case.test_name} a folder of its own"
    for place in case.in_python():
        module, function, _ = place
        is_unittest = module.is_unittest(function) and "self" in module.parameters(function)
        if is_unittest or place.is_run_by_pytest:
            for maker in (place, *_set_ups(place)):
                if edits := _Rewriter(maker, path, is_unittest).edits():
                    yield module.candidate(summary, edits)
            if not (is_unittest or posixpath.isabs(path)):
                asked = module.add_parameters(function, "tmp_path", "monkeypatch")
                moved = module.at_start(function, "monkeypatch.chdir(tmp_path)")
                yield module.candidate(summary, [*asked, moved])


class _Rewriter:
    """Puts each spelling of a path in one function inside that function's own folder."""

    def __init__(self, place: InPython, path: str, is_unittest: bool) -> None:
        self._module, self._function, _ = place
        self._path, self._is_unittest = path, is_unittest
        self._imports = Imports(self._module)
        self._folder = self._module.unused("folder", self._function) if is_unittest else "tmp_path"

    def edits(self) -> list[Edit]:
        module, function = self._module, self._function
        body, opening = tree.field(function, "body"), []
        edits = list(self._within(body))
        if len(edits) > 1 and len({edit.text for edit in edits}) == 1:
            name, text = module.unused("path", function), edits[0].text
            opening.append(f"{name} = {text[1:-1] if text.startswith('(') else text}")
            edits = [edit._replace(text=name) for edit in edits]
        for constant, value in self._constants(body):
            name = module.unused(constant.lower().strip("_"), function)
            opening.append(f"{name} = {value}")
            uses = (one for one in tree.nodes(body) if module.text(one) == constant)
            edits += (module.replace(one, name) for one in uses if one.type == "identifier")
        if not edits:
            return []
        asked = [] if self._is_unittest else module.add_parameters(function, "tmp_path")
        if self._is_unittest:
            opening[:0] = [
                f"{self._folder} = {self._imports.of('tempfile', 'mkdtemp')}()",
                f"self.addCleanup({self._imports.of('shutil', 'rmtree')}, {self._folder})",
            ]
        started = [module.at_start(function, *opening)] if opening else []
        return [*self._imports.edits, *asked, *started, *edits]

    def _constants(self, body: Node) -> Iterator[tuple[str, str]]:
        """The module's constants that the function uses for the path, with their private values."""
        module = self._module
        for name, value in tree.assignments(module.root):
            if module.text(name) in module.names(body) and (edits := list(self._within(value))):
                yield module.text(name), module.between(*value.byte_range, edits)

    def _within(self, scope: Node) -> Iterator[Edit]:
        module = self._module
        named = [(one, self._name_in_folder(one)) for one in tree.nodes(scope)]
        if all(name is None for _, name in named):
            named = [(one, self._joined_name(one)) for one, _ in named]
        done = -1
        for node, name in named:
            if name is None or node.start_byte < done:
                continue
            done = node.end_byte
            call = node.parent and node.parent.parent
            is_object = node.type == "binary_operator"
            if self._is_unittest:
                joined = f"({self._folder}, {module.string(name)})"
                join = ("pathlib", "Path") if is_object else ("os", "path.join")
                text = self._imports.of(*join) + joined if name else self._folder
                yield module.replace(node, text)
                continue
            text = f"{self._folder} / {module.string(name)}" if name else self._folder
            if call and self._called(call) == "pathlib.Path" and tree.arguments(call) == [node]:
                is_followed = name and call.parent and call.parent.type == "attribute"
                yield module.replace(call, f"({text})" if is_followed else text)
            else:
                yield module.replace(node, text if is_object else f"str({text})")

    def _called(self, node: Node) -> str:
        function = node.child_by_field_name("function")
        return meaning(self._module, self._module.text(function)) if function else ""

    def _joined_name(self, node: Node) -> str | None:
        """For a path under a folder that no literal spells, such as the test's own or HOME."""
        operator = node.child_by_field_name("operator")
        if operator and operator.type == "/":
            last = tree.field(node, "right")
        elif self._called(node) == "os.path.join" and tree.arguments(node):
            last = tree.arguments(node)[-1]
        else:
            return None
        name = _last_name(self._module.text(last), self._path)
        return name and posixpath.basename(name)

    def _name_in_folder(self, node: Node) -> str | None:
        if self._called(node) == "tempfile.gettempdir":
            return ""
        text = self._module.text(node) if node.type == "string" else ""
        return _private_name(text.strip("'\""), self._path) if text[:1] in ("'", '"') else None


def in_script(case: Case) -> Iterator[Candidate]:
    path = str(case.culprit.clues.get("path", case.culprit.name))
    for place in case.in_script():
        if edits := _in_script(place, path):
            yield place.script.candidate(f"Give {case.test_name} a folder of its own", edits)


def _spellings(script: Script, scope: Node, path: str) -> list[tuple[Node, str]]:
    return [*_starts(script, scope, path)] or [*_joins(script, scope, path)][:1]


def _joins(script: Script, scope: Node, path: str) -> Iterator[tuple[Node, str]]:
    """Such as `path.join(__dirname, "out")`."""
    for call in script.find("call_expression", within=scope):
        given = arguments(call)
        is_join = script.field(call, "function").split(".")[-1] in ("join", "resolve")
        if is_join and given[1:] and (name := _last_name(script.text(given[-1]), path)):
            yield call, posixpath.basename(name)


def _starts(script: Script, scope: Node, path: str) -> Iterator[tuple[Node, str]]:
    for node in script.find("string", "call_expression", within=scope):
        if node.type == "call_expression":
            yield from [(node, "")] * (script.field(node, "function").split(".")[-1] == "tmpdir")
        elif (name := _private_name(script.text(node)[1:-1], path)) is not None:
            yield node, name


def _in_script(place: InScript, path: str) -> list[Edit]:
    """The folder is made before the statement that holds the path, or the test that does."""
    script, block, _ = place
    used = {script.text(one) for one in script.find("identifier", within=block.body)}
    constants = [
        one
        for scope in scopes_around(script, block.call)
        for one in parts(scope)
        if one.type == "lexical_declaration" and script.field(parts(one)[0], "name") in used
    ]
    owners = (one for one in (block.statement, *constants) if _spellings(script, one, path))
    if not (owner := next(owners, None)):
        return []
    spellings = _spellings(script, owner, path)
    fs, for_fs = imported(script, "node:fs", "mkdtempSync", "rmSync")
    os, for_os = imported(script, "node:os", "tmpdir")
    paths, for_paths = imported(script, "node:path", "join")
    folder = script.unused("folder")
    lines = [
        f"const {folder} = {fs}mkdtempSync({paths}join({os}tmpdir(), {script.string('test-')}));",
        f"afterAll(() => {fs}rmSync({folder}, {{ recursive: true, force: true }}));",
        *[""] * (owner == block.statement),
    ]
    uses = (
        Edit(*node.byte_range, f"{paths}join({folder}, {script.string(name)})" if name else folder)
        for node, name in spellings
    )
    needed = [*for_fs, *for_os, *for_paths, *from_framework(script, "afterAll")]
    return [*needed, script.before(owner, lines), *uses]
