import os
from pathlib import Path

from tests.frameworks.sample import Flake, Sample, needs

# nextest runs tests in the order of their names, so the titles are ordered by priority.
CONFIG = """
[[profile.hanging.overrides]]
filter = "test(third)"
slow-timeout = { period = "2s", terminate-after = 1 }
""" + "".join(
    f"[[profile.default.overrides]]\nfilter = 'test({title})'\npriority = {-place}\n"
    for place, title in enumerate(("first", "second", "third", "flaky", "fails", "last"))
)

TESTS = """
use std::{env::var, fs, io::Write};
fn ran(title: &str) -> usize {
    let path = var("OUTSIDE").unwrap() + "/ran";
    let mut log = fs::File::options().create(true).append(true).open(&path).unwrap();
    write!(log, "{title} ").unwrap();
    fs::read_to_string(&path).unwrap().matches(title).count()
}
#[test] fn first() { ran("first"); }
#[test] fn second() { ran("second"); assert!(var("MARK").is_err()); }
#[test] fn third() {
    ran("third");
    match var("MODE").as_deref() {
        Ok("crash") => std::process::abort(),
        Ok("hang") => loop { std::thread::park() },
        _ => {}
    }
}
#[test] fn flaky() { assert!(ran("flaky") > 1); }
#[test] fn fails() { ran("fails"); assert_eq!(1, 2); }
#[test] #[ignore] fn skipped() { ran("skipped"); }
#[test] fn last() { ran("last"); }
"""

ZONED = """
pub fn offset() -> i32 { %s }
#[test] fn is_utc() { assert_eq!(offset(), 0); }
"""


def package(name="shop", more=""):
    manifest = f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n{more}'
    return {"Cargo.toml": manifest, ".gitignore": "target\nCargo.lock\n"}


def prepare(request, above):
    needs("cargo", "install Rust")
    needs("cargo-nextest", "micromamba install -c conda-forge cargo-nextest")
    homes = {"CARGO_HOME": Path.home() / ".cargo", "RUSTUP_HOME": Path.home() / ".rustup"}
    kept = {name: os.environ.get(name, str(usual)) for name, usual in homes.items()}
    return kept | {"CARGO_PROFILE_DEV_DEBUG": "0", "CARGO_INCREMENTAL": "0", "RUST_BACKTRACE": "0"}


SAMPLE = Sample(
    files=package()
    | {"src/lib.rs": "#[cfg(test)]\nmod cart;\n", "src/cart.rs": TESTS}
    | {".config/nextest.toml": CONFIG + "[profile.default]\ntest-threads = 1\n"},
    identity="shop::cart::{}",
    file="src/cart.rs",
    prepare=prepare,
    command="cargo nextest run --no-fail-fast",
    retrying="cargo nextest run --no-fail-fast --retries 1",
    stopping_command="cargo nextest run",
    hanging="cargo nextest run --no-fail-fast --profile hanging",
    hook=None,
    broken={"tests/broken.rs": "use nothing_of_the_kind;\n"},
    unloaded="(outside tests)",
    sets_aside=False,
    flake=Flake(
        files=package()
        | {"src/lib.rs": ZONED % 'if std::env::var("TZ").unwrap() == "UTC" { 0 } else { 9 }'},
        test="shop::is_utc",
        fix={"src/lib.rs": ZONED % "0"},
    ),
)
