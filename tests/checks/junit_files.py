"""Reads a report as `run` does, in a repository that is a dict."""

from flakewarden.checks.reports import Paths, identify, read_junit, summarise
from flakewarden.checks.signatures import sign


def read(xml, files=None):
    files = files or {}
    paths = Paths("/ci/shop", lambda: files, read=lambda path: files.get(path, ""))
    return identify(read_junit([xml.encode()], "junit.xml"), paths)


def results(xml, files=None):
    return summarise([read(xml, files)])


def locations(summary):
    return {(failure.test, sign(failure).location) for failure in summary.failures}
