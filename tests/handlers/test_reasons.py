"""The words for a suspect's reasons and a claim's refusal, where no story reads them."""

from collections import Counter

from flakewarden.handlers.views.markdown import _environment, said
from tests.snapshots import Markdown
from tests.verdicts.shop import FILES, FIX, TEST, Shop, claim, decisions

CART = FILES["cart.py"]


def flaky():
    shop = Shop()
    shop.flake()
    return shop


def words(reasons):
    return " ".join(said(reason, test=TEST) for reason in reasons)


def sections(texts):
    return "\n\n".join(f"## {heading}\n\n{text}" for heading, text in texts.items())


def test_a_claim_that_changes_no_code(snapshot):
    def refusal(files, causes="cart.py"):
        shop = flaky()
        return words([shop.judge(shop.pull(files, claim(causes=causes))).claims[0].stage])

    assert sections(
        {
            "Layout": refusal({"cart.py": CART.replace("(set", "( set")}),
            "A type": refusal({"cart.py": CART.replace("):", ") -> int:")}),
            "A cause with no reader": refusal(FIX | {"run.odd": "true\n"}, "cart.py, run.odd"),
        }
    ) == snapshot(extension_class=Markdown)


def test_a_fix_that_falls_short(snapshot):
    texts, shop = {}, flaky()

    def read(heading, pull=None):
        texts[heading] = words(shop.judge(pull).suspects[0].reasons)

    pull = shop.fix()
    read("It has not landed")
    pull.head = shop.git.add(pull.start, {"cart.py": "total = max\n"})
    read("It has changed", pull)
    shop.push(FIX, to=pull)
    shop.merge(pull)
    shop.fail(later := shop.pull())
    read("It may have recurred", later)
    shop.push({"cart.py": CART})
    read("It was reverted")
    shop = flaky()
    read("It reproduced another failure", shop.fix(kind="KeyError"))
    assert sections(texts) == snapshot(extension_class=Markdown)


def test_a_decision_on_a_run_without_its_attempt(snapshot):
    shop = flaky()
    pull = shop.pull(decisions({"run": "https://github.test/acme/shop/actions/runs/1"}))
    assert words(shop.judge(pull).asks[0].problems) == snapshot(extension_class=Markdown)


def test_no_reason_has_the_name_of_one_in_another_file():
    environment = _environment()
    files = environment.list_templates(filter_func=lambda file: file.startswith("reasons/"))
    names = Counter(name for file in files for name in environment.get_template(file).blocks)
    assert names.most_common(1)[0][1] == 1, names.most_common(3)
