"""From the way a report names a file to its path in the repository."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property


class Paths:
    """Finds the files that a report names from the framework's own root, which it does not state.

    `files` lists the repository, and is called only if a report needs it. `near` are the folders,
    from the root, where the framework probably ran: they settle a tie between two packages.
    `read` gives the text of one of its files, for a producer that names a package and no file.
    """

    def __init__(
        self,
        root: str = "",
        files: Callable[[], Iterable[str]] = tuple,
        near: Sequence[str] = (),
        read: Callable[[str], str] = lambda path: "",
    ) -> None:
        self.files, self.read = files, read
        self._root = root.replace("\\", "/").rstrip("/") + "/" if root else None
        self._near = near
        self._found: dict[str, str] = {}

    def file(self, reported: str) -> str:
        """The path from the root, or the reported one where the repository has no such file."""
        if reported not in self._found:
            self._found[reported] = self._find(posixpath.normpath(reported.replace("\\", "/")))
        return self._found[reported]

    def module(self, dotted: str) -> str | None:
        """The Python file that pytest would write this way. A folder's name may hold dots too."""
        if not (named := self.named(f"{dotted.rpartition('.')[2]}.py")):
            return None
        ending = f".{dotted}.py"
        return self._nearest(
            [path for path in named if f".{path.replace('/', '.')}".endswith(ending)], len(ending)
        )

    def named(self, name: str) -> Sequence[str]:
        """The repository's files of this name, in any folder."""
        return self._by_name.get(name, ())

    def ending(self, path: str) -> str | None:
        """The nearest of the repository's files whose path ends in these folders and this name."""
        ending = f"/{path}"
        named = self.named(posixpath.basename(path))
        return self._nearest([own for own in named if f"/{own}".endswith(ending)], len(ending))

    def nearest(self, files: list[str]) -> str | None:
        """The one of these files of the repository that is nearest to where the framework ran."""
        return self._nearest(files, 1)

    def _find(self, path: str) -> str:
        root, is_on_a_drive = self._root or "", path[1:3] == ":/"
        start = path[: len(root)]
        if root and (start.lower() == root.lower() if is_on_a_drive else start == root):
            return path[len(root) :]
        named = self.named(posixpath.basename(path))
        if path.startswith("/") or is_on_a_drive:  # written in another checkout folder
            return max((own for own in named if path.endswith(f"/{own}")), key=len, default=path)
        return self.ending(path.rpartition("../")[2]) or path

    def _nearest(self, matches: list[str], ending: int) -> str | None:
        def distance(path: str) -> tuple[list[int], int, str]:
            own_root = f"/{path}"[:-ending].split("/")[1:]
            shared = [posixpath.commonprefix([own_root, at.split("/")]) for at in self._near]
            return [-len(parts) for parts in shared], len(own_root), path

        return min(matches, key=distance, default=None)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for path in self.files():
            index[path.rpartition("/")[2]].append(path)
        return index
