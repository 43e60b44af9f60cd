"""The demo's story."""

from pathlib import Path

from flakewarden.bot.demo import shop
from flakewarden.bot.demo.stage import open_stage
from flakewarden.bot.demo.standin import Pull
from flakewarden.bot.demo.team import Team
from flakewarden.bot.demo.telling import Teller

_PEOPLE = {"maintainer": "admin", "author": "write", "reviewer": "write"}
_SHORT_NAME = shop.TEST.rpartition("::")[2]


def tell(folder: Path, *, quiet: bool) -> list[dict[str, str | None]]:
    """Plays the whole demo, and returns the check's conclusion after each step."""
    with open_stage(folder) as stage:
        repo = stage.hub.create_repository("demo/shop", shop.FILES, collaborators=_PEOPLE)
        teller = Teller(Team(stage, repo), quiet=quiet)
        bystander = a_rerun(teller)
        a_lease(teller, bystander)
        a_fix(teller)
        a_repair(teller, bystander)
        a_property(teller)
        a_new_test(teller)
        return teller.steps


def a_rerun(teller: Teller) -> Pull:
    teller.chapter("1. A re-run forgives nothing")
    run = teller.ci(lucky=False)
    teller.say(f"CI shuffles the tests. One fails on main, and its job exits {teller.exit_code}.")
    teller.ci(run)
    teller.say(f"Someone re-runs the job, and it exits {teller.exit_code}. The check is red.")
    teller.work()
    teller.say("Unasked, a runner finds the cause.")
    teller.step("a re-run passes")
    pull = teller.team.open_pr({"README.md": "A shop.\n"}, "Add a README")
    teller.ci(pull)
    return pull


def a_lease(teller: Teller, bystander: Pull) -> None:
    team = teller.team
    teller.chapter("2. Someone owns it, for a time")
    teller.command(bystander, f"/flake lease {_SHORT_NAME} the lines come in any order")
    lease, [issue] = team.repo.pulls[-1], team.repo.issues
    teller.ci(lease)
    teller.step("a lease is proposed", lease)
    teller.command(lease, "/flake approve")
    teller.command(lease, "/flake approve", "reviewer")
    team.merge(lease)
    teller.ci(bystander, lucky=False)
    teller.say(f"The lease merges. The test fails again, and its job exits {teller.exit_code}.")
    teller.step("the lease lands", bystander)

    team.advance(days=11)
    teller.say("Eleven days pass.")
    teller.issue(issue)
    teller.command(issue, "/flake renew the fix needs another week")
    renewal = team.repo.pulls[-1]
    team.approve(renewal, "reviewer")
    team.merge(renewal)
    teller.say("@reviewer approves, and the renewal merges.")
    teller.step("the lease is renewed", bystander)

    team.advance(days=14)
    teller.say("Two more weeks pass. Nobody pushes anything.")
    teller.step("the lease expires", bystander)
    teller.command(issue, "/flake renew still no time")
    again = team.repo.pulls[-1]
    team.approve(again, "reviewer")
    teller.ci(again)
    teller.say("@reviewer approves once more.")
    teller.step("a second renewal is escalated", again)
    team.repo.close_pull(again)


def a_fix(teller: Teller) -> None:
    team = teller.team
    teller.chapter("3. A fix has to be reproduced")
    pull = team.open_pr(shop.COMMENT_ONLY, shop.CLAIM)
    teller.ci(pull)
    teller.say("A pull request claims to fix it, but only adds a comment. Its CI passes.")
    teller.step("a comment is no fix", pull)
    team.amend(pull, shop.NO_OP)
    teller.ci(pull)
    teller.work(refused=True)
    teller.say(
        "Now it rewrites the line, to no effect. Its CI passes, and a runner tries to prove it."
    )
    teller.step("a no-op is refused", pull)
    team.repo.close_pull(pull)


def a_repair(teller: Teller, bystander: Pull) -> None:
    team = teller.team
    teller.chapter("4. One comment, and one approval")
    teller.command(bystander, f"/flake fix {_SHORT_NAME}")
    teller.work()
    teller.say("A runner writes a patch, and tries it with the whole suite.")
    teller.work()
    teller.say("Then it proves that patch, as it would anyone's.")
    teller.reply(bystander)
    pull = team.repo.pulls[-1]
    teller.issue(pull)
    teller.patch(pull)
    teller.ci(pull, lucky=False)
    teller.say(f"Its CI runs in the order that used to fail, and exits {teller.exit_code}.")
    teller.step("the real fix is accepted", pull)

    team.approve(pull, "reviewer")
    landed = team.merge(pull, "squash")
    teller.say("@reviewer approves and merges it. The first pull request needs no rebase.")
    teller.step("the fix lands", bystander)
    team.merge(team.repo.pulls[-1])
    team.repo.force_push("undo", "main")
    team.repo.revert("undo", landed)
    undo = team.repo.open_pull("undo", title="Revert the fix")
    teller.ci(undo)
    teller.say("The spent lease is removed. Then someone proposes to revert the fix.")
    teller.step("a revert is red", undo)
    team.repo.close_pull(undo)


def a_property(teller: Teller) -> None:
    team = teller.team
    teller.chapter("5. A property's question is out of the patch's reach")
    team.push("main", shop.PROPERTY, by="maintainer")
    pull = team.open_pr(shop.FASTER_TOTAL, "Keep a total in one byte")
    teller.ci(pull)
    teller.work()
    teller.say("A pull request breaks a property. A runner replays its seed, unasked.")
    teller.step("a counterexample is stable", pull)
    team.push(pull.branch, shop.EASIER_PROPERTY)
    teller.ci(pull)
    teller.say(f"The author makes the property easier, and its job exits {teller.exit_code}.")
    teller.step("the property is out of reach", pull)


def a_new_test(teller: Teller) -> None:
    team = teller.team
    teller.chapter("6. A new flaky test is stopped before it merges")
    team.push("main", shop.SCREENING, by="maintainer")
    pull = team.open_pr(shop.NEW_TEST, "Test the shelf's list")
    teller.ci(pull)
    teller.say(f"A pull request adds a test. It is lucky, and its job exits {teller.exit_code}.")
    teller.work()
    teller.say("Unasked, a runner screens that test.")
    teller.step("a new flake is stopped", pull)
