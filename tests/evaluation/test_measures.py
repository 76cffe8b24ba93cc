import math
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as reference

import palate
from palate.evaluation import results
from palate.scoring import metrics

tied_scores = st.lists(st.integers(-3, 3), min_size=1, max_size=12).map(np.array)


def candidates(holdout, score):
    """For each tested user, from the tables alone: recipe rows, whether liked, and scores."""
    ids = holdout.known.recipes["recipe_id"].to_list()
    for (user,), likes in holdout.test.filter(opinion=1).group_by("user_id"):
        rated = set(holdout.known.interactions.filter(user_id=user)["recipe_id"])
        rows = np.array([row for row, id_ in enumerate(ids) if id_ not in rated])
        liked = np.isin(np.array(ids)[rows], likes["recipe_id"].to_list())
        yield rows, liked, score([user])[0][rows]


def row_of(comparison, model):
    return comparison.table.filter(model=model).row(0, named=True)


def test_accuracy_equals_scikit_learns(planted, guesser):
    comparison = palate.evaluate(planted, scorers={"own": guesser}, k=7)
    expected = []
    for _, liked, scores in candidates(comparison.holdout, guesser(comparison.holdout.known, 0)):
        listed = scores >= np.sort(scores)[-7]
        expected.append(
            [
                reference.ndcg_score([liked], [scores], k=7),
                *reference.precision_recall_fscore_support(liked, listed, average="binary")[:3],
                reference.roc_auc_score(liked, scores),
            ]
        )
    ours = comparison.table.filter(model="own")["ndcg@7", "precision@7", "recall@7", "f1@7", "auc"]
    assert ours.row(0) == pytest.approx(np.mean(expected, axis=0))


def test_the_other_figures_equal_plain_arithmetic(cooks, guesser, monkeypatch):
    monkeypatch.setattr("palate.evaluation.measures.HEAD_SIZE", 20)
    comparison = palate.evaluate(cooks, scorers={"own": guesser}, protocol="random", k=3)
    holdout = comparison.holdout
    users = list(candidates(holdout, guesser(holdout.known, 0)))
    lists = [rows[np.argsort(-scores)[:3]] for rows, _, scores in users]
    listed = np.concatenate(lists)
    counts = dict(holdout.train.interactions.filter(opinion=1)["recipe_id"].value_counts().rows())
    likes = np.array([counts.get(id_, 0) for id_ in cooks.recipes["recipe_id"]])
    points = np.nan_to_num(holdout.health.points)[listed]

    row = row_of(comparison, "own")
    assert row["health@3"] == pytest.approx(points.mean())
    assert row["healthy_share@3"] == pytest.approx((points >= 3).mean())
    assert row["coverage@3"] == len(set(listed)) / 120
    assert row["novelty@3"] == pytest.approx(np.log2(151 / (likes[listed] + 1)).mean())
    shared = [len(set(one) & set(other)) for one, other in combinations(lists, 2)]
    assert row["overlap@3"] == pytest.approx(np.mean(shared) / 3)
    head = sorted(range(120), key=lambda recipe: -likes[recipe])[:20]
    in_tail = [
        len(set(rows[liked]).intersection(top).difference(head))
        for (rows, liked, _), top in zip(users, lists, strict=True)
    ]
    assert 0 < row["tail_hits@3"] == pytest.approx(100 * np.mean(in_tail))

    popular = sorted(range(120), key=likes.__getitem__)[90:]
    found = [
        recipe in top
        for (rows, liked, _), top in zip(users, lists, strict=True)
        for recipe in rows[liked]
        if recipe in popular
    ]
    group = comparison.groups.filter(model="own", group=4).row(0, named=True)
    assert (group["held_out"], group["recall"]) == (len(found), pytest.approx(np.mean(found)))
    assert group["exposure"] == pytest.approx(np.isin(listed, popular).mean())


def oracle_of(holdout, lead):
    """Held-out likes score `lead` above all else."""
    liked = set(holdout.test.filter(opinion=1)["user_id", "recipe_id"].rows())
    ids = holdout.known.recipes["recipe_id"].to_list()
    return lambda known, seed: (
        lambda users: [[lead * ((u, r) in liked) for r in ids] for u in users]
    )


def test_a_tie_never_helps(planted):
    holdout = palate.split(planted)
    scorers = {"tied": oracle_of(holdout, 0), "ahead": oracle_of(holdout, 1e-12)}
    comparison = palate.evaluate(planted, scorers=scorers)
    assert [row_of(comparison, "tied")[name] for name in ("recall@50", "auc")] == [0, 0.5]
    assert [row_of(comparison, "ahead")[name] for name in ("ndcg@10", "auc")] == [1, 1]


def test_the_papers_figures_of_a_perfect_model(planted):
    holdout = palate.split(planted, "cghf")
    perfect = palate.evaluate(planted, scorers={"own": oracle_of(holdout, 1)}, protocol="cghf")
    sizes = holdout.test["user_id"].value_counts()["count"].to_list()
    gains = [1 / math.log2(place + 2) for place in range(10)]
    precision = np.mean(sizes) / 10
    row = row_of(perfect, "own")
    assert row["full_ideal_ndcg@10"] == pytest.approx(
        np.mean([sum(gains[:n]) for n in sizes]) / sum(gains)
    )
    assert row["f1_of_means@10"] == pytest.approx(2 * precision / (precision + 1))

    oracle = oracle_of(palate.split(planted, "mkcln"), 1)
    row = row_of(palate.evaluate(planted, scorers={"own": oracle}, protocol="mkcln"), "own")
    assert (row["pooled_auc"], row["pooled_f1"]) == (1, 1)
    # It knows nothing of the validation rows, so the cut chosen there calls every pair a like.
    assert row["tuned_f1"] == pytest.approx(2 / 3)


def test_sampled_negatives_are_five_hundred_and_the_same_for_every_model(guesser):
    rng = np.random.default_rng(0)
    rows = pl.DataFrame({"user_id": np.arange(400) // 20, "recipe_id": rng.integers(60, size=400)})
    data = palate.read(recipes=pl.DataFrame({"recipe_id": np.arange(900)}), interactions=rows)
    scorers = {"first": guesser, "second": guesser}
    comparison = palate.evaluate(data, scorers=scorers, protocol="sampled", k=600)
    first, second = (comparison.outcomes[name][0].lists for name in scorers)
    np.testing.assert_array_equal(first, second)
    np.testing.assert_array_equal(
        (first >= 0).sum(axis=1), 500 + comparison.holdout.targets.relevant.sizes
    )


@settings(max_examples=40)
@given(tied_scores, tied_scores, st.integers(-4, 3))
def test_pooled_auc_and_f1_equal_scikit_learns(positives, negatives, cut):
    scores = np.concatenate([positives, negatives])
    truth = np.arange(len(scores)) < len(positives)
    auc = metrics.shares_beaten(positives, np.sort(negatives)).mean()
    assert auc == pytest.approx(reference.roc_auc_score(truth, scores))
    f1 = metrics.f1_at(np.array([cut]), positives, negatives)
    assert f1 == pytest.approx([reference.f1_score(truth, scores > cut)])


def test_with_one_seed_the_interval_and_the_test_are_students():
    first, second = np.random.default_rng(0).random((2, 1, 30))
    interval = stats.ttest_1samp(first[0], 0).confidence_interval()
    assert results.interval_margin(first) == pytest.approx((interval.high - interval.low) / 2)
    expected = stats.ttest_rel(first[0], second[0]).pvalue
    assert results.paired_p_value(first, second) == pytest.approx(expected)
    assert results.paired_p_value(first, first) == 1


def test_when_only_seeds_differ_the_test_is_welchs():
    first, second = np.array([0.1, 0.2, 0.4]), np.array([0.5, 0.45, 0.6, 0.52])
    expected = stats.ttest_ind(first, second, equal_var=False).pvalue
    users = np.ones(20)
    assert results.paired_p_value(np.outer(first, users), np.outer(second, users)) == pytest.approx(
        expected
    )
