import pytest

from flakewarden.checks.attempts.conditions import (
    Conditions,
    Removal,
    check_conditions,
    is_reserved,
    unsafe_removals,
)
from flakewarden.checks.errors import BadInput


@pytest.mark.parametrize(
    "name",
    ["HOME", " home", "TMPDIR", "GIT_DIR", "NODE_OPTIONS", "LD_PRELOAD", "XDG_CACHE_HOME"],
)
def test_reserved_variables(name):
    with pytest.raises(BadInput, match="reserved"):
        check_conditions(Conditions(env={name: "x"}))


@pytest.mark.parametrize("name", ["TZ", "GITHUB_SHA", "JAVA_HOME", "PYTEST_ADDOPTS", "API_TOKEN"])
def test_other_variables(name):
    assert not is_reserved(name)


@pytest.mark.parametrize(
    ("conditions", "cause"),
    [
        (Conditions(runs=0), "--runs must be from 1"),
        (Conditions(jobs=10_000), "--jobs"),
        (Conditions(timeout=0), "--timeout"),
        (Conditions(env={"A B": ""}), "not the name"),
        (Conditions(alongside="echo rm -r $OUT"), r"alongside runs `rm -r` on \$OUT"),
    ],
)
def test_conditions_that_are_refused(conditions, cause):
    with pytest.raises(BadInput, match=cause):
        check_conditions(conditions)


def test_the_shim_is_linted():
    with pytest.raises(BadInput, match="the shim runs"):
        check_conditions(Conditions(preload="shim.py"), b"print('rm -r $HOME')")


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("rm -rf ~", "~"),
        ("make && /bin/rm -fR ~/.cache", "~"),
        ('rm --force --recursive "$HOME"', "$HOME"),
        ("rm ${BUILD}/ -r", "${BUILD}"),
        ("rm -r /home/runner/work", "/home/runner"),
        ("rm -r \\\n  $OUT", "$OUT"),
        ('rm -r "$(pwd)"', "$("),
        ("d=$(mktemp); rm -r $d", "$d"),
        ("d=$(mktemp -d); d=$1; rm -r $d", "$d"),
        ("d=$(mktemp -d); rm -r $d $e", "$e"),
        ("execSync(`rm -rf ${dir}`)", "${dir}"),
        ("execSync('rm -rf ' + dir)", "dir"),
        ('os.system(f"rm -rf {folder}")', "{folder}"),
        ('run(["rm", "-rf", Path.home()])', "Path.home()"),
    ],
)
def test_unsafe_removals(text, target):
    assert unsafe_removals(f"true\r\n{text}\r\n") == [Removal(2, target)]


@pytest.mark.parametrize(
    "text",
    [
        "rm -rf build dist/*~",
        "rm -f $HOME/.lock",
        'work="$(mktemp -d)"\nrm -rf "${work}/cache"',
        "d=`mktemp -d -t x.XXXX`; trap 'rm -rf $d' EXIT",
        "rm -r out && echo $HOME",
        "rm -r out 2>$LOG # not $HOME",
        "docker run --rm -r $IMAGE; confirm -r $X",
        "const dir = fs.mkdtempSync('x'); execSync(`rm -rf ${dir}`)",
    ],
)
def test_safe_removals(text):
    assert unsafe_removals(text) == []


def test_conditions_as_flags():
    conditions = Conditions(env={"TZ": "UTC"}, order_seed=0, after=("a", "b"), twice=True)
    assert " ".join(conditions.flags()) == "--env TZ=UTC --order-seed 0 --after a --after b --twice"
