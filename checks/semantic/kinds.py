"""Which reader a file gets, by its name or else by its first line."""

import re
from fnmatch import translate
from functools import cache
from pathlib import PurePosixPath

# A reader is named, not imported, so that a grammar loads only when a file needs it. After a
# space comes its argument.
PROSE, UNREAD, DATA, LOCK = "prose", "unread", "opaque.read", "lines.read_lock"
_JSON, _JSONC, _TOML = "data.read_json", "data.read_json_with_comments", "data.read_toml"
_PYTHON, _SHELL, _XML = "python.read", "shell.read", "languages.read xml"

# Patterns for a file's name in lower case. The first that matches decides.
_BY_NAME = {
    PROSE: "*.md *.markdown *.mdx *.rst *.adoc *.asciidoc *.org *.textile *.rdoc *.pod *.tex",
    UNREAD: ".gitignore .mailmap .git-blame-ignore-revs .gitkeep .keep codeowners *.[1-9] *.man",
    "script.read_declarations": "*.d.ts *.d.[cm]ts",
    "script.read_javascript": "*.js *.mjs *.cjs *.jsx",
    "script.read_typescript": "*.ts *.mts *.cts",
    "script.read_tsx": "*.tsx",
    "c.read": "*.c *.h",
    "go.read": "*.go",
    "java.read": "*.java",
    "rust.read": "*.rs",
    _PYTHON: "*.py *.pyi *.pyw *.bzl *.bazel *.star sconstruct sconscript tiltfile",
    _JSONC: "*.jsonc [tj]sconfig*.json bun.lock .babelrc .swcrc",
    _JSON: "*.json pipfile.lock composer.lock flake.lock deno.lock package.resolved",
    _TOML: "*.toml pipfile cargo.lock poetry.lock uv.lock pdm.lock",
    "yaml.read": "*.yaml *.yml pubspec.lock podfile.lock",
    "lines.read_requirements": "*requirements*.txt *requirements*.in *constraints*.txt",
    "lines.read_go_module": "go.mod go.work",
    LOCK: "*.lock *.lockfile go.sum go.work.sum",
    "shell.read_dockerfile": "dockerfile containerfile *.dockerfile",
    "lines.read_makefile": "makefile gnumakefile makefile.am makefile.in *.mk *.mak justfile",
    _SHELL: "*.sh *.bash *.zsh *.ksh *.bats .envrc .bashrc .profile",
    "lines.read_ini": "*.ini *.cfg *.cnf *.service .npmrc .coveragerc .gitmodules .lfsconfig",
    "lines.read_properties": "*.properties",
    "lines.read_words": "*.conf *.env *.opts .env.* .*-version .tool-versions .nvmrc .yarnrc "
    ".rspec .gitattributes .dockerignore procfile manifest.in jvm.config maven.config",
    _XML: "*.xml *.xml.dist *.pom *.*proj *.props *.targets *.runsettings *.plist *.xaml *.resx",
    "languages.read html": "*.html *.htm *.vue *.svelte",
    "languages.read rhtml": "*.html.erb",
    "languages.read groovy": "jenkinsfile",
    "languages.read cmake": "cmakelists.txt",
    # Pygments has several lexers for each of these, or none.
    "languages.read cpp": "*.hh *.inl *.ipp *.mm",
    "languages.read perl": "*.pl *.pm *.t",
    "languages.read splus": "*.r",
    "languages.read scala": "*.sbt *.sc",
    "languages.read fsharp": "*.fs",
    "languages.read ruby": "*.ru *.podspec podfile",
    "languages.read sql": "*.sql *.ddl *.psql",
    "languages.read graphql": "*.gql",
    DATA: "*.txt *.csv *.tsv *.jsonl *.ndjson *.dat *.bin *.snap *.ambr *.golden *.expected "
    "*.patch *.diff *.pem *.crt *.key *.svg *.har *.geojson *.ics *.eml *.po",
}
_BY_PROGRAM = {
    _SHELL: r"(?:ba|da|k|z)?sh|bats",
    _PYTHON: r"python[\d.]*|pypy[\d.]*|uv",
    "script.read_javascript": "node",
    "lines.read_makefile": "make",
    **{f"languages.read {name}": name for name in ("ruby", "perl", "php", "lua", "awk", "fish")},
}
_SHEBANG = re.compile(rb"#![ \t]*+(?:\S*/env[ \t]++(?:(?:-|\w+=)\S*+[ \t]++)*)?(?:\S*/)?([\w.-]++)")
_FIXTURES = re.compile(r"(?:^|/)_*(?:fixtures?|test_?data|data|snapshots?|goldens?|resources)_*/")
_DOCUMENTS = re.compile(
    r"(?:^|/)(?:(?:docs?|documentation|changelog(?:\.d)?|changes|news(?:fragments)?|licenses)/"
    r"|(?:readme|licen[cs]e|copying|notice|authors|contribut\w+|change(?:s|log)|history|news|notes"
    r"|todo|install)(?:[-_.][^/]*)?\.txt$)"
)
_LOCKS = re.compile(r"lock(?:\.\w+)?$|shrinkwrap\.json$")
# Its lexer takes what is round the tags for HTML.
_OTHER_TEMPLATE = re.compile(r"\.(?!html?\.)\w+\.(?:hbs|handlebars|twig|liquid)$")


def by_name(path: str) -> str | None:
    """The reader, PROSE or UNREAD. None where the name does not tell."""
    path = path.lower()
    name = PurePosixPath(path).name
    if re.search(r"(?:^|/)requirements/[^/]+\.(?:txt|in)$", path):
        return "lines.read_requirements"
    reader = next((one for one, pattern in _patterns().items() if pattern.match(name)), None)
    if reader is None and name.startswith("dockerfile."):
        return "shell.read_dockerfile"
    if reader is None and _OTHER_TEMPLATE.search(name):
        return UNREAD
    is_prose = _DOCUMENTS.search(path) and not _FIXTURES.search(path)
    return PROSE if reader == DATA and is_prose else reader


def by_content(path: str, source: bytes) -> str:
    """The reader of a file whose name is in no table of ours."""
    from flakewarden.checks.semantic.languages import lexer_for

    name, path = PurePosixPath(path).name, path.lower()
    is_binary = b"\0" in source[:8000] and not source.startswith((b"\xff\xfe", b"\xfe\xff"))
    if name in ("BUILD", "WORKSPACE", "BUCK"):  # in lower case, they are not Bazel's
        return _PYTHON
    if not is_binary and (lexer := lexer_for(name)):
        return f"languages.read {lexer}"
    if program := program_of(source):
        return next(
            (one for one, names in _BY_PROGRAM.items() if re.fullmatch(names, program)), UNREAD
        )
    if _FIXTURES.search(path):
        return DATA
    return (PROSE if _DOCUMENTS.search(path) else DATA) if is_binary else UNREAD


def program_of(source: bytes) -> str | None:
    found = _SHEBANG.match(source[:256])
    return found[1].decode() if found else None


def is_lock(path: str) -> bool:
    return _LOCKS.search(path.lower()) is not None


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    return {
        reader: re.compile("|".join(map(translate, patterns.split())))
        for reader, patterns in _BY_NAME.items()
    }
