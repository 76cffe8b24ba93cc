"""`evaluate`, `split`, `tune` and `reproduce`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import palate
from palate.cli import output
from palate.cli.allocator import reused_memory
from palate.cli.flags import Files, OutputFlags, ReadingFlags, Several, TrainingFlags, pairs
from palate.cli.terminal import print_table, say, tell
from palate.errors import PalateError
from palate.evaluation.holdout import export_split
from palate.evaluation.report.document import MISSING, Section

Protocol = Annotated[
    str | None,
    Parameter(
        help="random, time, published, new-users, new-recipes, sampled, mkcln or cghf. The "
        "default is published with a split column, time with dates, and random elsewhere."
    ),
]
Ray = Annotated[
    str | None,
    Parameter(help="auto, or a Ray cluster's address: run several trainings at once."),
]


@reused_memory()
def evaluate(
    data: Path,
    /,
    *,
    model: Several | None = None,
    lists: Files = None,
    protocol: Protocol = None,
    k: Annotated[list[int] | None, Parameter(name="-k", consume_multiple=1)] = None,
    seeds: int = 1,
    seed: int = 0,
    set: Several | None = None,
    config: Files = None,
    device: str = "auto",
    ray: Ray = None,
    report: Path | None = None,
    to: OutputFlags = OutputFlags(),
    reading: ReadingFlags = ReadingFlags(),
) -> None:
    """Compare models on held-out ratings, beside popularity.

    Example: `palate evaluate my-site --model mkcln cghf als --seeds 3 --report report.html`

    Args:
        data: A folder, a zip or one file. Its layout is recognised.
        model: Names from docs/models.md, or model folders to test on newer rows. Default blend.
        lists: Your own model's user_id, recipe_id and rank, made on the output of `palate split`.
        k: The list lengths to measure at. The default is 5 10 20 50.
        seeds: How many times to train each model, on the same split.
        seed: Chooses the split, and is the first seed that models are trained with.
        set: KEY=VALUE for every model that has the key, or MODEL.KEY=VALUE. Overrides --config.
        config: TOML files of settings. One from `palate tune` brings its model and its split.
        device: auto, cpu, cuda or cuda:N.
        report: Also write an HTML file with every figure and the charts.
    """
    from palate.evaluation.report import sections
    from palate.evaluation.runs import Cutoffs

    output.check_ending(to.out, to.format)
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise PalateError(f"--report {report} must end in .html.")
    comparison = palate.evaluate(
        reading.read(data),
        model or (),
        lists={str(path): path for path in lists or ()},
        protocol=protocol,
        k=k or Cutoffs.every,
        seed=seed,
        seeds=seeds,
        settings=pairs("--set", set or ()),
        config=config or (),
        device=device,
        ray=ray,
    )
    if to.for_a_person:
        _print(sections.summary(comparison), comparison.holdout.description)
        say(sections.verdict(comparison))
        personal = sections.how_personal(comparison)
        _print(personal, f"\n{personal.title}")
    else:
        tell(comparison.holdout.description)
        output.write([comparison.table], to.format, to.out)
    if report:
        comparison.write_report(report)
        tell(f"Wrote {report}.")
    if comparison.failures:
        raise PalateError(" ".join(sections.failures(comparison)))


def split(
    data: Path,
    /,
    *,
    out: Path,
    protocol: Protocol = None,
    seed: int = 0,
    reading: ReadingFlags = ReadingFlags(),
) -> None:
    """Write the training side of a split, for a model of your own.

    Example: `palate split my-site --protocol random --out work`

    Args:
        data: A folder, a zip or one file. Its layout is recognised.
        out: The folder for train/, and for users.parquet: those who need a list.
        seed: The same seed gives the same split.
    """
    holdout = palate.split(reading.read(data), protocol, seed)
    export_split(holdout, out)
    tell(holdout.description)
    tell(
        f"Wrote {out}. Measure your lists with `palate evaluate {data} --lists FILE "
        f"--protocol {holdout.protocol.name} --seed {seed}`."
    )


@reused_memory()
def tune(
    data: Path,
    /,
    *,
    model: str,
    out: Path,
    protocol: Protocol = None,
    trials: int = 40,
    minutes: float | None = None,
    ray: Ray = None,
    training: TrainingFlags = TrainingFlags(),
    reading: ReadingFlags = ReadingFlags(),
) -> None:
    """Tune a model's settings, on validation rows alone.

    Example: `palate tune my-site --model mkcln --minutes 10 --out mkcln.toml`

    Args:
        data: A folder, a zip or one file. Its layout is recognised.
        model: A name from docs/models.md. What --set and --config give stays fixed.
        out: The TOML file for --config. The same command carries on where it stopped.
        trials: How many settings to try in all.
        minutes: Stop after this long.
    """
    tuning = palate.tune(
        reading.read(data),
        model,
        out,
        protocol=protocol,
        trials=trials,
        minutes=minutes,
        settings=training.settings(),
        seed=training.seed,
        device=training.device,
        ray=ray,
    )
    say(
        f"In {tuning.trials} trials, validation NDCG@50 went from {tuning.untuned_ndcg:.4f} to "
        f"{tuning.ndcg:.4f}."
    )
    tell(f"Wrote {out}. Test it with `palate evaluate {data} --config {out}`.")


@reused_memory()
def reproduce(
    paper: Literal["mkcln", "cghf"],
    data: Path,
    /,
    *,
    out: Path,
    preset: Literal["default", "paper"] = "default",
    quick: bool = False,
    seeds: int | None = None,
    seed: int = 0,
    train: Annotated[bool, Parameter(negative="--no-train")] = True,
    device: str = "auto",
    ray: Ray = None,
    reading: ReadingFlags = ReadingFlags(),
) -> None:
    """Run a paper's experiments, and show its published figures beside ours.

    Example: `palate reproduce mkcln allrecipes --out mkcln-results`

    Args:
        paper: Whose tables and figures to make.
        data: A folder, a zip or one file. Its layout is recognised.
        out: The folder for the results. The same command carries on where it stopped.
        preset: What the ablations and sweeps start from. The table of models shows both.
        quick: Few users and epochs and one seed, to see that everything runs.
        seeds: How many times to train each model. The default is 3.
        seed: Chooses the split, and is the first seed that models are trained with.
        train: With --no-train, write the tables from the jobs that are done.
        device: auto, cpu, cuda or cuda:N.
    """
    reproduction = palate.reproduce(
        paper,
        reading.read(data),
        out,
        preset=preset,
        quick=quick,
        seed=seed,
        seeds=seeds,
        train=train,
        device=device,
        ray=ray,
    )
    say(*reproduction.page.lead, *reproduction.page.warnings)
    for section in reproduction.page.sections:
        _print(section, f"\n{section.title}")
    tell(f"Wrote {reproduction.report}, with its tables and figures beside it.")
    if train and reproduction.failed:
        raise PalateError("Some jobs failed. The same command tries them again.")


def _print(section: Section, heading: str) -> None:
    """Published figures get a table of their own, as both together are too wide."""
    if (table := section.table) is None:
        return
    ours = len(table.titles) - table.published
    say(heading + "\n")
    print_table(table.titles[:ours], (row[:ours] for row in table.rows), table.titles[1:])
    if table.published:
        say("\nPublished, on other data:\n")
        rows = ([row[0], *row[ours:]] for row in table.rows if set(row[ours:]) != {MISSING})
        print_table([table.titles[0], *table.titles[ours:]], rows, table.titles[1:])
    say("\n" + section.note)
