import json
from html.parser import HTMLParser

import numpy as np
import polars as pl
import pytest

import palate
from palate.evaluation.settings import settings_by_model

QUICK = {"epochs": 4, "dimensions": 8, "l2": 1, "validate_every": 2}


def served_lists(holdout, **options):
    model = palate.train(holdout.train, "mkcln", settings=QUICK, device="cpu")
    histories = None
    if len(holdout.histories):
        histories = holdout.known.with_interactions(holdout.histories)
    if len(holdout.new_recipes):
        model = model.with_recipes(palate.read(recipes=holdout.new_recipes))
        options["among"] = holdout.new_recipes["recipe_id"].to_list()
    answers = model.recommend_all(histories, **options)
    return pl.concat(answer.table for answer in answers)["user_id", "recipe_id", "rank"]


@pytest.mark.parametrize("protocol", ["random", "new-users", "new-recipes"])
def test_figures_are_those_of_the_served_model_at_any_dial(cooks, protocol):
    cooks = cooks.keep(cooks.liked)  # Without likes, a user's list has ties, which never help here.
    holdout = palate.split(cooks, protocol)
    lists = {f"dial {dial}": served_lists(holdout, health=dial, discovery=0) for dial in (0, 0.5)}
    lists["defaults"] = served_lists(holdout)
    comparison = palate.evaluate(
        cooks, "mkcln", lists=lists, protocol=protocol, settings=QUICK, device="cpu"
    )
    figures = {
        model: rest for model, *rest in comparison.table["model", "ndcg@10", "health@10"].rows()
    }
    dialled = comparison.dial.filter(model="mkcln", dial=0.5)["ndcg", "health"].row(0)
    assert figures["mkcln"] == pytest.approx(figures["dial 0"])
    assert dialled == pytest.approx(figures["dial 0.5"])
    at_defaults = comparison.at_defaults.filter(model="mkcln")["ndcg@10", "health@10"].row(0)
    assert at_defaults == pytest.approx(figures["defaults"])


def test_a_user_without_likes_gets_what_is_popular_as_when_served(planted):
    held = palate.split(planted, "random").test.select(pl.struct("user_id", "recipe_id"))
    user = planted.user_ids[0]
    learned = ~pl.struct("user_id", "recipe_id").is_in(held.to_series().implode())
    opinion = pl.when(learned, user_id=user).then(0).otherwise("opinion").alias("opinion")
    data = planted.with_interactions(planted.interactions.with_columns(opinion))
    comparison = palate.evaluate(data, "content", protocol="random")
    content, popular = (comparison.outcomes[name][0].lists for name in ("content", "popularity"))
    same = comparison.holdout.targets.users[(content == popular).all(axis=1)]
    assert data.user_ids.gather(same).to_list() == [user]


def test_of_very_many_users_a_stated_sample_is_tested(cooks, holdout, monkeypatch):
    everyone = palate.evaluate(cooks, "content", protocol="random").outcomes["content"][0]
    users = holdout.targets.users
    monkeypatch.setattr("palate.evaluation.holdout.MOST_SCORES", 40 * 120)
    monkeypatch.setattr("palate.evaluation.holdout.SAMPLE_SIZES", (10, 100))
    sampled = palate.evaluate(cooks, "content", protocol="random")
    assert f" 40 users (a random sample of {len(users)})" in sampled.holdout.description
    kept = np.isin(users, sampled.holdout.targets.users)
    np.testing.assert_array_equal(sampled.outcomes["content"][0].lists, everyone.lists[kept])


def test_a_model_that_finds_the_planted_tastes_wins_clearly(planted):
    table = palate.evaluate(planted, "content", seeds=2).table
    assert table["model", "rival", "seeds"].rows() == [
        ("content", "popularity", 2),
        ("popularity", "content", 2),
    ]
    assert table["p_value"][0] < 0.001


def test_seeds_change_the_training(planted, guesser):
    figures = palate.evaluate(planted, scorers={"own": guesser}, seeds=3).figures
    deviations = dict(figures.filter(figure="auc")["model", "seed_deviation"].rows())
    assert deviations["own"] > 0
    assert deviations["popularity"] == pytest.approx(0)


def test_a_failure_loses_nothing_else(planted):
    scorers = {
        "crashes": lambda known, seed: 1 / 0,
        "narrow": lambda known, seed: lambda users: np.zeros((len(users), 3)),
        "lost": lambda known, seed: lambda users: np.full((len(users), 72), np.nan),
    }
    comparison = palate.evaluate(planted, "content", scorers=scorers)
    assert comparison.table.drop_nulls("ndcg@10")["model"].to_list() == ["content", "popularity"]
    for model, reason in zip(scorers, ("ZeroDivisionError", "shape", "NaN"), strict=True):
        assert reason in comparison.table.filter(model=model)["error"].item()


def test_without_nutrients_health_is_left_out(planted, tmp_path):
    data = palate.read(interactions=planted.interactions["user_id", "recipe_id"])
    comparison = palate.evaluate(data, "popularity")
    comparison.write_report(tmp_path / "report.html")
    assert "health@10" not in comparison.table
    assert "Accuracy against health" not in (tmp_path / "report.html").read_text()


def test_settings_go_to_the_models_that_have_them():
    layers = [{"epochs": 9, "mkcln": {"epochs": 3}}, {"cghf.preset": "paper", "half-life": "0.5"}]
    shared = settings_by_model(["mkcln", "cghf", "blend", "popularity"], layers)
    blend = shared["blend"]
    assert (shared["mkcln"].epochs, blend.mkcln.epochs, blend.cghf.epochs) == (3, 3, 9)
    assert (shared["cghf"].loss, shared["mkcln"].loss) == ("pairwise", "squared")
    assert blend.recent.half_life == 0.5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"models": "mkcnl"}, "Did you mean 'mkcln'"),
        ({"models": [print]}, "scorers="),
        ({"models": "mkcln", "settings": {"epoch": 1}}, "Did you mean 'epochs'"),
        ({"models": "content", "settings": {"preset": "paper"}}, "Unknown preset"),
        ({"scorers": {"popularity": print}}, "Two models"),
        ({"k": [10, 0]}, "k takes"),
        ({"seeds": 0}, "at least 1"),
    ],
)
def test_mistakes_are_named_before_any_training(planted, arguments, message):
    with pytest.raises(palate.PalateError, match=message):
        palate.evaluate(planted, **arguments)


def test_the_report_stands_alone_and_keeps_names_as_text(cooks, guesser, tmp_path):
    name = r"_<script>$\frac$</script>"
    comparison = palate.evaluate(cooks, "mkcln", scorers={name: guesser}, settings=QUICK)
    comparison.write_report(tmp_path / "report.html")
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed((tmp_path / "report.html").read_text("utf-8"))

    assert not {"script", "link", "a"} & {tag for tag, _ in tags}
    sources = [attributes["src"] for _, attributes in tags if "src" in attributes]
    assert len(sources) == 9
    assert all(source.startswith("data:image/svg+xml") for source in sources)
    assert name in texts


def test_the_command_names_its_protocol_and_shows_popularity(run, cooks_folder):
    status, out, _ = run("evaluate", cooks_folder, "--model", "content")
    assert status == 0
    assert "Protocol time" in out
    assert "popularity  " in out

    status, out, _ = run("evaluate", cooks_folder, "--model", "recent", "-k", 3, "--format", "json")
    assert {(row["model"], row["protocol"]) for row in json.loads(out) if row["recall@3"]} == {
        ("recent", "time"),
        ("popularity", "time"),
    }


def test_the_command_fails_only_after_giving_what_it_has(run, cooks_folder):
    diverging = ["--set", "learning_rate=1e9", "epochs=3"]
    status, out, messages = run("evaluate", cooks_folder, "--model", "mkcln", *diverging)
    assert status == 1
    assert "popularity  0." in out
    assert "mkcln failed: Training diverged" in messages
