import json

import pytest

from tests.door import Door


@pytest.fixture
def door(tmp_path, monkeypatch):
    door = Door(tmp_path)
    for name, value in door.environment().items():
        monkeypatch.setenv(name, value)
    return door


@pytest.fixture(params=["jest", "vitest"])
def script(request, door, node_modules):
    """Gives the files of a project with these tests in a describe block."""
    (door.root / "node_modules").symlink_to(node_modules)
    framework = request.param

    def files(tests, retry=False):
        head = "import { describe, it, expect } from 'vitest';" if framework == "vitest" else ""
        head += "jest.retryTimes(3);" if retry and framework == "jest" else ""
        options = "{ retry: 3 }," if retry and framework == "vitest" else ""
        return {
            ".gitignore": "node_modules",
            "package.json": json.dumps({"scripts": {"test": framework}}),
            "a.test.js": f"{head} let n = 0; describe('outer', {options} () => {{ {tests} }});",
        }

    return files
