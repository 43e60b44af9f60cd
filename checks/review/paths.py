"""Which files can hold a finding, told from the path alone: in the App each read is a request."""

import re
from enum import Enum, auto


class Kind(Enum):
    TEST = auto()
    SCRIPT_CONFIG = auto()
    DATA_CONFIG = auto()
    PACKAGE = auto()
    INI = auto()
    TOML = auto()
    MAVEN = auto()
    GRADLE = auto()
    WORKFLOW = auto()
    SHELL = auto()
    SHIM = auto()


_SCRIPT = r"\.(?:[cm]?[jt]s|[jt]sx)"
_CODE = re.compile(rf"(?:\.py|\.go|\.java|(?<!\.d){_SCRIPT})$")
# Other people's code, and sample projects that tests run.
_NOT_OURS = re.compile(r"(?:^|/)(?:node_modules|vendor|third_party|testdata|_*fixtures_*)/")
_KINDS = [
    (re.compile(rf"(?:^|/)(?:{pattern})$"), kind)
    for pattern, kind in (
        (r"\.github/workflows/[^/]+\.ya?ml|action\.ya?ml", Kind.WORKFLOW),
        (
            rf"(?:vite|vitest|jest|playwright|cypress)[^/]*\.(?:config|workspace)[^/]*{_SCRIPT}",
            Kind.SCRIPT_CONFIG,
        ),
        (rf"\.mocharc{_SCRIPT}", Kind.SCRIPT_CONFIG),
        (r"\.mocharc\.(?:jsonc?|ya?ml)|cypress\.json|jest[^/]*\.config\.json", Kind.DATA_CONFIG),
        (r"package\.json", Kind.PACKAGE),
        (r"\.?pytest\.ini|tox\.ini|setup\.cfg", Kind.INI),
        (r"\.?pytest\.toml|pyproject\.toml|tox\.toml|nextest\.toml", Kind.TOML),
        (r"pom\.xml", Kind.MAVEN),
        (r"[^/]+\.gradle(?:\.kts)?", Kind.GRADLE),
        (r"[^/]+\.(?:sh|bash|mk)|(?:GNUm|M|m)akefile|\.mvn/maven\.config", Kind.SHELL),
        (r"test_[^/]*\.py|[^/]*_test\.(?:py|go)|(?:conftest|tests)\.py", Kind.TEST),
        (r"(?:tests?|testing|e2e)/.*\.py", Kind.TEST),
        (rf"[^/]*[._-](?:test|spec|cy|e2e){_SCRIPT}", Kind.TEST),
        (
            rf"(?:(?:jest|vitest)[.-]setup[^/]*|setup-?(?:[Tt]ests?|[Jj]est)|test-setup){_SCRIPT}",
            Kind.TEST,
        ),
        (rf"(?:__tests__|tests?|specs?|e2e|cypress)/.*(?<!\.d){_SCRIPT}", Kind.TEST),
        (r"src/\w*[tT]est/.*\.java|[^/]*(?:Tests?|IT)\.java", Kind.TEST),
    )
]


def kind_of(path: str) -> Kind | None:
    if not is_ours(path):
        return None
    return next((kind for pattern, kind in _KINDS if pattern.search(path)), None)


def is_ours(path: str) -> bool:
    return not _NOT_OURS.search(path)


def is_code(path: str) -> bool:
    return _CODE.search(path) is not None
