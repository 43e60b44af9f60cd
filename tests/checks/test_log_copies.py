"""The copy of an upload in a job's log: what it holds, and what it survives."""

import gzip
import hashlib
import json
import random
import string
from dataclasses import replace

import pytest

from flakewarden.checks.errors import BadInput
from flakewarden.checks.identity.ids import OUTSIDE
from flakewarden.checks.intake.log_copies import copy_of
from flakewarden.checks.intake.log_lines import MAX_COPY_BYTES, Copy, copies_in, lines_of
from flakewarden.checks.intake.outbox import uploads_of
from flakewarden.checks.intake.uploads import read_upload
from flakewarden.checks.runs.upload import CiJob, Failure, Origin, Upload

RUN = 19_876_543_210
COPY = Copy(random.Random(0).randbytes(4_000), left_out=3)
LINES = list(lines_of(COPY, RUN))
STAMP = "2027-01-04T09:00:00.1234567Z "


def noise(number):
    return hashlib.sha256(b"%d" % number).hexdigest()


def upload(*failures, **fields):
    ids = {"commit": "c" * 40, "tree": "d" * 40, "origin": Origin(head="c" * 40)}
    usual = {"suite": "tests", "variant": "linux", "ci": CiJob(), "ran_at": 0, "reports": ("r",)}
    return Upload(**ids | usual | {"exit_code": int(bool(failures))} | fields, failures=failures)


def read(copy):
    [found] = copies_in("\n".join(lines_of(copy, RUN)).encode(), RUN)
    [checked] = uploads_of([found])
    return read_upload(checked().read())


def found_in(lines):
    return copies_in("\n".join(lines).encode(), RUN)


SURVIVED = {
    "as GitHub stores it": ["\ufeff" + "".join(f"{STAMP}{line}\r\n" for line in LINES)],
    "after a line with no end": [f"...F.{line}" for line in LINES],
    "among other output": [one for line in LINES for one in (line, "\u280b installing")],
    "out of order": LINES[::-1],
    "printed twice": LINES * 2,
    "quoted again, cut short": [*LINES, LINES[2][:80]],
    "every character of ASCII a secret": [
        line.translate(dict.fromkeys(map(ord, string.printable), "***")) for line in LINES
    ],
}
DAMAGED = {
    "a line lost": LINES[:2] + LINES[3:],
    "the end lost": LINES[:-2],
    "a line cut": [*LINES[:2], LINES[2][:-1], *LINES[3:]],
    "a line written into": [*LINES[:2], f"{LINES[2][:99]}ok\n{LINES[2][99:]}", *LINES[3:]],
    "in another encoding": [line.encode("ascii", "replace").decode() for line in LINES],
}


@pytest.mark.parametrize("case", SURVIVED)
def test_a_copy_survives(case):
    assert found_in(SURVIVED[case]) == [COPY]


@pytest.mark.parametrize("case", DAMAGED)
def test_damage_is_told_and_spoils_no_other_copy(case):
    assert found_in([*DAMAGED[case], *lines_of(Copy(b"other"), RUN)]) == [None, Copy(b"other")]


def test_a_copy_that_a_test_prints_for_another_run_is_passed_over():
    nested = list(lines_of(COPY, 7))
    assert found_in(nested) == found_in(nested[:2]) == []


def test_the_largest_copy_is_a_folded_group_of_100_lines_that_a_pipe_keeps_whole():
    first, *lines, last = lines_of(Copy(bytes(MAX_COPY_BYTES - 4)), 2**63)
    assert (first[:9], len(lines), last) == ("::group::", 100, "::endgroup::")
    assert max(len(f"{line}\n".encode()) for line in lines) <= 4096


def test_users_text_is_no_workflow_command():
    hostile = upload(Failure(test="::error::x", text="\n::add-mask::a\n##[stop-commands]b"))
    _, line, _ = lines_of(copy_of(hostile), RUN)
    assert not set(line) & set(string.printable)
    assert read(copy_of(hostile)) == hostile


def test_of_a_large_suite_only_the_failures_are_kept():
    tries = Failure(test="a", text="once", retried=True), Failure(test="b", text="for good")
    others = tuple(map(noise, range(5_000)))
    large = upload(*tries, passed=("a", *others), skipped=("s",), ambiguous=("b", others[0]))
    short = read(copy_of(large))
    assert short.problems
    kept = {"passed": ("a",), "skipped": (), "ambiguous": ("b",), "whole": False}
    assert short == replace(large, **kept, problems=short.problems)
    assert copy_of(upload(passed=others)) is None


def test_failures_lose_their_whole_texts_before_their_names():
    failures = [Failure(test=f"t{n}", message="m", text=noise(n)) for n in range(5_000)]
    copy = copy_of(upload(*failures))
    bare = [Failure(test=one.test) for one in failures[2_500:]]
    assert (copy.left_out, read(copy).failures) == (0, (*failures[:2_500], *bare))


def test_names_that_do_not_fit_are_counted_and_no_test_seems_to_pass():
    tests = [*map(noise, range(4_000)), OUTSIDE]
    tries = [Failure(test=test, retried=retried) for retried in (True, False) for test in tests]
    copy = copy_of(upload(*tries))
    kept = read(copy).failures
    failed = {one.test for one in kept if not one.retried}
    assert {one.test for one in kept} == failed >= {OUTSIDE}
    assert len(tests) - len(failed) == copy.left_out > 0


def test_an_upload_of_which_nothing_fits_leaves_its_count():
    reports = tuple(map(noise, range(5_000)))
    assert copy_of(upload(Failure(test="a"), reports=reports)) == Copy(b"", left_out=1)


def test_copies_have_the_limits_of_an_artifact():
    with pytest.raises(BadInput, match="more than 500 uploads"):
        uploads_of([COPY] * 501)
    [checked] = uploads_of([Copy(gzip.compress(json.dumps([[]] * 130_000).encode()))])
    with pytest.raises(BadInput, match="120,000 lists"):
        checked()
