"""Cures that put a variable, a property, the environment, the folder or a file back as it was."""

import re
from collections.abc import Iterator

from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.script.cures import Cure, afterwards, at_its_end, beforehand
from flakewarden.checks.repairs.script.imports import imported
from flakewarden.checks.repairs.script.leak import Leak, literal
from flakewarden.checks.repairs.script.mocks import cure_spy
from flakewarden.checks.repairs.script.source import arguments

_WRITES = r"(?:.*\.)?(?:writeFile|appendFile|mkdir|outputFile|writeJson|createWriteStream)(?:Sync)?"
_COPIES = r"(?:.*\.)?(?:copyFile|cp|rename|symlink)(?:Sync)?"


def _original(leak: Leak, text: str) -> str:
    """A free name for what this was before: `originalApiUrl` for `process.env.API_URL`."""
    last = ["value", *re.findall(r"\w+", text)][-1]
    words = last.lower().split("_") if last.isupper() else last.split("_")
    return leak.script.unused("original" + "".join(w[:1].upper() + w[1:] for w in words))


def emptying(name: str, kind: str) -> str:
    return f"{name}.length = 0;" if kind == "array" else f"{name}.clear();"


def cure_binding(leak: Leak) -> Iterator[Cure]:
    if (name := leak.name) and (was := leak.clues.was):
        yield beforehand(leak, f"Reset {name}", f"{name} = {literal(leak.script, was)};")


def cure_items(leak: Leak) -> Iterator[Cure]:
    name, kind = leak.name, leak.clues.type
    if name and leak.clues.empty:
        yield beforehand(leak, f"Empty {name}", emptying(name, kind))
    elif name and kind == "array":
        kept = _original(leak, name)
        line = f"{name}.splice(0, {name}.length, ...{kept});"
        yield afterwards(leak, f"Restore {name}", line, saved=[f"const {kept} = [...{name}];"])


def cure_property(leak: Leak) -> Iterator[Cure]:
    script, clues = leak.script, leak.clues
    if leak.call(r".*\.(?:spyOn|replaceProperty)"):
        yield from cure_spy(leak)
    elif leak.call(r"vi\.stubGlobal"):
        yield afterwards(leak, "Restore the stubbed globals", "vi.unstubAllGlobals();")
    elif (call := leak.call(r"(?:Object|Reflect)\.defineProperty")) and arguments(call)[1:]:
        place = ", ".join(map(script.text, arguments(call)[:2]))
        kept, summary = _original(leak, place), f"Restore {leak.culprit.name}"
        saved = f"const {kept} = Object.getOwnPropertyDescriptor({place}){'!' * script.is_typed};"
        yield afterwards(leak, summary, f"Object.defineProperty({place}, {kept});", saved=[saved])
        yield afterwards(leak, summary, f"Reflect.deleteProperty({place});")
    # A name with no path is an import of another module's variable, and cannot be assigned.
    elif name := _assigned(leak) or (clues.path and leak.name):
        summary, kept = f"Restore {leak.culprit.name}", _original(leak, name)
        saved_now, line = [f"const {kept} = {name};"], f"{name} = {kept};"
        if clues.absent:
            yield afterwards(leak, f"Remove {leak.culprit.name}", _deletion(leak, name))
            return
        yield afterwards(leak, summary, line, saved=saved_now)
        # The object may not be there yet while the tests are collected.
        yield from at_its_end(leak, summary, line, saved=saved_now)


def _assigned(leak: Leak) -> str | None:
    """The property as the statement writes it, which may hold a cast that TypeScript needs."""
    kinds = ("assignment_expression", "augmented_assignment_expression")
    key = re.findall(r"[\w$]+", leak.culprit.name)[-1:]
    for one in leak.script.find(*kinds, within=leak.statement) if leak.statement else ():
        left = one.child_by_field_name("left")
        text = leak.script.text(left)
        if left and re.findall(r"[\w$]+", text)[1:][-1:] == key and leak.is_shared(left):
            return text
    return None


def _deletion(leak: Leak, name: str) -> str:
    holder, dot, key = name.rpartition(".")
    if leak.script.is_typed and dot and key.isidentifier() and "as any" not in holder:
        # TypeScript deletes only what is optional.
        return f"Reflect.deleteProperty({holder}, {leak.script.string(key)});"
    return f"delete {name};"


def cure_environment(leak: Leak) -> Iterator[Cure]:
    script, key = leak.script, leak.clues.key
    if leak.call(r"vi\.stubEnv"):
        yield afterwards(leak, "Restore the stubbed environment", "vi.unstubAllEnvs();")
        return
    is_dotted = key.isidentifier() and "process.env[" not in script.text(leak.statement)
    name = f"process.env.{key}" if is_dotted else f"process.env[{script.string(key)}]"
    if leak.clues.absent:
        yield afterwards(leak, f"Unset {key}", f"delete {name};")
        return
    # Where the variable is not set, an assignment would make it the word "undefined".
    kept = _original(leak, key)
    lines = [f"if ({kept} === undefined) {{", f"\tdelete {name};", "} else {"]
    lines += [f"\t{name} = {kept};", "}"]
    yield afterwards(leak, f"Restore {key}", *lines, saved=[f"const {kept} = {name};"])


def cure_folder(leak: Leak) -> Iterator[Cure]:
    kept = _original(leak, "cwd")
    saved = [f"const {kept} = process.cwd();"]
    summary = "Restore the working folder"
    yield afterwards(leak, summary, f"process.chdir({kept});", saved=saved, first=True)


def _paths(leak: Leak) -> Iterator[tuple[str, bool]]:
    """Ways to write the file's path, each with whether a hook could use it."""
    if re.fullmatch(r"[\w$]+", leak.clues.root):
        yield leak.clues.root, True
    # A copy may go into a folder that was there, and holds more.
    for pattern, at in ((_WRITES, 0), (_COPIES, 1))[: 1 if leak.clues.folder else 2]:
        if (call := leak.call(pattern)) and (given := arguments(call)[at : at + 1]):
            yield leak.script.text(given[0]), leak.is_shared(given[0])
    if not leak.culprit.name.startswith(("~/", "$TMPDIR/")):
        yield leak.script.string(leak.culprit.name), True


def cure_file(leak: Leak) -> Iterator[Cure]:
    script, clues, name = leak.script, leak.clues, leak.culprit.name.removeprefix("$TMPDIR/")
    if clues.folder and name.startswith("~/"):
        return  # in a developer's own home it may hold what no test made
    for path, is_shared in _paths(leak):
        saved: list[str] = []
        if clues.absent:
            fs, edits = imported(script, "node:fs", "rmSync")
            options = f"{{ {'recursive: true, ' * clues.folder}force: true }}"
            summary, line = f"Remove {name}", f"{fs}rmSync({path}, {options});"
        elif not clues.folder:
            fs, edits = imported(script, "node:fs", "readFileSync", "writeFileSync")
            kept = _original(leak, "content")
            saved = [f"const {kept} = {fs}readFileSync({path});"]
            summary, line = f"Restore {name}", f"{fs}writeFileSync({path}, {kept});"
        else:
            return
        if is_shared:
            yield afterwards(leak, summary, line, saved=saved, edits=edits)
        else:
            yield from at_its_end(leak, summary, line, saved=saved, edits=edits)


def cure_pending_timer(leak: Leak) -> Iterator[Cure]:
    script, statement = leak.script, leak.statement
    call = leak.call(r"(?:\w+\.)?set(?:Timeout|Interval)")
    if not (call and call.parent and statement and statement == leak.step):
        return
    clear = script.field(call, "function").replace("set", "clear")
    if call.parent.type == "variable_declarator":
        yield from at_its_end(
            leak, "Clear the timer", f"{clear}({script.field(call.parent, 'name')});"
        )
    elif call.start_byte == statement.start_byte:
        timer, at = script.unused("timer"), statement.start_byte
        named = [Edit(at, at, f"const {timer} = ")]
        yield from at_its_end(leak, "Clear the timer", f"{clear}({timer});", edits=named)


def cure_markup(leak: Leak) -> Iterator[Cure]:
    if leak.clues.empty:
        line = f"document.body.innerHTML = {leak.script.string('')};"
        yield afterwards(leak, "Empty the document", line)


def cure_module(leak: Leak) -> Iterator[Cure]:
    yield beforehand(leak, "Load the modules afresh", f"{leak.clues.api}.resetModules();")
