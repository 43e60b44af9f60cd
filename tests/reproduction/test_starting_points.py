"""A polluter's line, where its name holds no file."""

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.jobs.series import JobRequest
from flakewarden.bot.runner.jobs.starting_points import add_starting_points
from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.runs.upload import Failure


def test_a_go_polluter_is_found_in_its_package(door):
    source = 'package cart\n\nimport "testing"\n\nfunc TestFills(t *testing.T) {}\n'
    commit = door.commit({"go.mod": "module shop.test/m\n", "cart/fill_test.go": source})
    polluters = "shop.test/m/cart::TestFills", "gone::TestGone"
    answer = Diagnosis(commit=commit, failure=Failure(test="a"), polluters=polluters)
    request = JobRequest(test="a", commit=commit, policy=Policy())
    answer = add_starting_points(answer, request, Checkout(door.root), takes_shims=False)
    assert answer.evidence[0].endswith("::TestFills is at cart/fill_test.go:5.")
    assert answer.causes == ("cart/fill_test.go",)
