"""A comparison, as the sections of a report."""

from collections.abc import Sequence

import polars as pl

from palate.evaluation.measures import HEAD_SIZE
from palate.evaluation.report.document import (
    MISSING,
    Chart,
    Page,
    Section,
    Table,
    shown,
    shown_p,
    title_of,
)
from palate.evaluation.results import POPULARITY, Results
from palate.models.configuration import flattened
from palate.models.validation import DEPTH

SIGNIFICANT = 0.05
SUMMARY = ("recall", "health", "healthy_share")
ACCURACY = ("ndcg", "recall", "precision", "f1", "full_ideal_ndcg", "f1_of_means")
PERSONAL = ("coverage", "overlap", "tail_hits")
BEYOND_ACCURACY = ("health", "healthy_share", *PERSONAL, "novelty")
OVERALL = ("auc", "pooled_auc", "pooled_f1", "tuned_f1")


def comparison_page(results: Results) -> Page:
    models = results.table["model"].to_list()
    sections = [
        summary(results),
        how_personal(results),
        _intervals(
            results,
            "Accuracy",
            "Each figure has its 95% interval, over users and seeds. AUC is the chance that a "
            "held-out like outscores another of that user's candidates.",
            _present(results, ACCURACY, OVERALL),
        ),
        _intervals(
            results,
            "Beyond accuracy",
            "WHO points run from 0 to 7, and a recipe is healthy from 3. "
            "Novelty is in bits: one more is half as many likes.",
            _present(results, BEYOND_ACCURACY),
        ),
        by_length(results, models),
        by_popularity(results, models),
        by_dial(results, models),
        learning(results, models),
        settings(results),
    ]
    lead = [results.holdout.description, verdict(results)]
    return Page("Models compared", lead, failures(results), filled(sections))


def filled(sections: Sequence[Section]) -> list[Section]:
    return [section for section in sections if section.charts or section.table or section.details]


def failures(results: Results) -> list[str]:
    return [f"{model} failed: {reason}" for model, reason in results.failures.items()]


def verdict(results: Results) -> str:
    best, title = results.table.row(0, named=True), title_of(results.headline)
    if best["p_value"] is None:
        return "There is no second model to test against."
    clear = best["p_value"] < SIGNIFICANT
    return (
        f"{best['model']} has the best {title}. Its lead over {best['rival']} "
        f"{'is unlikely to' if clear else 'could well'} be chance (p: {shown_p(best['p_value'])})."
    )


def summary(results: Results) -> Section:
    headline, table = results.headline, results.table
    others = _present(results, SUMMARY, OVERALL)
    popularity = dict(table["model", headline].rows()).get(POPULARITY)
    rows = [
        [
            row["model"],
            _with_margin(row[headline], row["margin"], headline),
            f"{row[headline] / popularity:.2f}" if row[headline] and popularity else MISSING,
            shown_p(row["p_value"]),
            *(shown(row[figure], figure) for figure in others),
            MISSING if row["seconds"] is None else f"{row['seconds']:.0f}",
        ]
        for row in table.iter_rows(named=True)
    ]
    titles = ["Model", title_of(headline), "× popularity", "p", *map(title_of, others), "Seconds"]
    seeds = max(table["seeds"])
    note = (
        f"Seeds for each model: {seeds}. ± is the 95% interval, and p a paired test against the "
        "best other model. Seconds are for one training."
    )
    if seeds == 2:
        note += " Two seeds that disagree give a very wide interval; three or more narrow it."
    return Section("Summary", note, Table(titles, rows))


def how_personal(results: Results) -> Section:
    """Each model's lists by score alone and, where it can be saved, as users would get them."""
    figures = _present(results, ("ndcg", "health", *PERSONAL))
    defaults = {row["model"]: row for row in results.at_defaults.iter_rows(named=True)}
    rows = [
        [label, *(shown(row[figure], figure) for figure in figures)]
        for plain in results.table.iter_rows(named=True)
        for label, row in (
            (plain["model"], plain),
            (f"{plain['model']}, default dials", defaults.get(plain["model"])),
        )
        if row
    ]
    note = (
        "Coverage is the share of the recipes that anyone is shown. Overlap is the share of a list "
        f"that two users have in common. Tail hits are held-out likes found outside the "
        f"{HEAD_SIZE} most liked recipes, for each 100 users."
    )
    return Section(
        "How personal the lists are", note, Table(["Lists", *map(title_of, figures)], rows)
    )


def by_length(results: Results, models: Sequence[str]) -> Section:
    parts = pl.col("figure").str.split_exact("@", 1).struct.rename_fields(["name", "k"])
    figures = results.figures.with_columns(parts.struct.unnest()).cast({"k": pl.Int64})
    ticks = {float(k): str(k) for k in results.cutoffs.every}
    charts = [
        Chart(f"{name}-by-k", "K", f"{title_of(name)}@K", lines, ticks)
        for name in ("ndcg", "recall")
        if _curved(lines := lines_of(figures.filter(name=name), "k", "value", models))
    ]
    return Section("By list length", "Accuracy in lists of K recipes.", charts=charts)


def by_popularity(results: Results, models: Sequence[str]) -> Section:
    groups = results.groups
    ticks = {
        row["group"]: f"{row['fewest_likes']:,}–{row['most_likes']:,}"
        for row in groups.iter_rows(named=True)
    }
    charts = [
        Chart(f"{name}-by-popularity", "A recipe's likes in training", title, lines, ticks)
        for name, title in (
            ("auc", title_of("auc")),
            ("recall", title_of(f"recall@{results.cutoffs.main}")),
            ("exposure", title_of("exposure")),
        )
        if (lines := lines_of(groups, "group", name, models))
    ]
    note = (
        "Four groups with the same number of recipes, so a count of likes can fall in two. Each "
        "held-out like competes with the recipes of every group."
    )
    return Section("By popularity", note, charts=charts)


def by_dial(results: Results, models: Sequence[str]) -> Section:
    k = results.cutoffs.main
    charts = [
        Chart(f"ndcg-by-{name}", title_of(f"{name}@{k}"), title_of(results.headline), lines)
        for name in ("health", "healthy_share")
        if (lines := lines_of(results.dial, name, "ndcg", models))
    ]
    note = "The health dial at 0, 0.25, 0.5, 0.75 and 1, from the left. Up and right is better."
    return Section("Accuracy against health", note, charts=charts)


def learning(results: Results, models: Sequence[str]) -> Section:
    steps = _relative_losses(results.learning)
    charts = [
        Chart(f"{name}-by-epoch", "Epoch", title, lines)
        for name, column, title in (
            ("validation", "figure", f"Validation NDCG@{DEPTH}"),
            ("loss", "loss", "Loss, as a share of the first"),
        )
        if _curved(lines := lines_of(steps, "epoch", column, models))
    ]
    note = "Each model's best fit on the validation rows; for a blend, its best member's."
    return Section("Learning curves", note, charts=charts)


def settings(*every_results: Results) -> Section:
    details = {
        model: ", ".join(f"{key}={value}" for key, value in flattened(chosen).items())
        for results in every_results
        for model, outcomes in results.outcomes.items()
        if (chosen := outcomes[0].notes.settings)
    }
    return Section("Settings", "With what validation chose for the first seed.", details=details)


def lines_of(
    rows: pl.DataFrame, x: str, y: str, models: Sequence[str]
) -> dict[str, list[tuple[float, float]]]:
    """The points of each of `models` that has any."""
    if rows.is_empty():
        return {}
    lines = {model: rows.filter(model=model).select(x, y).drop_nulls().rows() for model in models}
    return {model: points for model, points in lines.items() if points}


def _curved(lines: dict[str, list[tuple[float, float]]]) -> bool:
    """Lone points make no chart."""
    return any(len(points) > 1 for points in lines.values())


def _relative_losses(steps: pl.DataFrame) -> pl.DataFrame:
    if steps.is_empty():
        return steps
    loss = pl.col("loss").cast(pl.Float64)
    return steps.with_columns(loss / loss.first().over("model"))


def _present(results: Results, at_k: Sequence[str], overall: Sequence[str] = ()) -> list[str]:
    wanted = [*(f"{name}@{results.cutoffs.main}" for name in at_k), *overall]
    return [figure for figure in wanted if figure in results.table]


def _intervals(results: Results, title: str, note: str, figures: Sequence[str]) -> Section:
    cells = {
        (model, figure): _with_margin(value, margin, figure)
        for model, figure, value, margin, _ in results.figures.rows()
    }
    rows = [
        [model, *(cells.get((model, figure), MISSING) for figure in figures)]
        for model in results.table["model"]
    ]
    return Section(title, note, Table(["Model", *map(title_of, figures)], rows))


def _with_margin(value: float | None, margin: float | None, figure: str) -> str:
    return shown(value, figure) + ("" if margin is None else f" ±{shown(margin, figure)}")
