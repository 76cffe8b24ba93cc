"""`recommend`, `similar` and `search`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import polars as pl
from cyclopts import Parameter

from palate.cli import output
from palate.cli.flags import Files, OutputFlags, ReadingFlags
from palate.cli.options import ListFlags, TasteFlags, given_options
from palate.cli.terminal import print_columns, print_table, tell
from palate.data.reading import read_ids
from palate.errors import PalateError
from palate.food.nutrients import estimates_in_words
from palate.ranking.results import Answer, Recommendation

MOST_WRAPPED_ROWS = 500
Count = Annotated[int | None, Parameter(name="-k", help="How many recipes. Default 10.")]
Offset = Annotated[int | None, Parameter(help="How many places to skip, for a later page.")]


def recommend(
    model: Path,
    /,
    *,
    user: str | None = None,
    taste: TasteFlags = TasteFlags(),
    all_users: bool = False,
    histories: Path | None = None,
    users: Path | None = None,
    sent: Files = None,
    reasons: bool = False,
    ray: str | None = None,
    k: Count = None,
    offset: Offset = None,
    choice: ListFlags = ListFlags(),
    to: OutputFlags = OutputFlags(),
) -> None:
    """List recipes for one person or for many.

    Example: `palate recommend model --user u17 --avoid peanut --course main`

    Args:
        model: A model folder.
        user: A user of the training data. An unknown one gets popular recipes.
        all_users: Make a list for every user of the training data.
        histories: Make a list for every user in this interactions table.
        users: Make a list for each user_id in this table, such as a mail's subscribers.
        sent: Tables of user_id and recipe_id, such as earlier lists. Nobody gets one again.
        reasons: Give reasons for many users too, which is slower.
        ray: A Ray cluster's address, to spread the lists of many users over.
    """
    if (
        sum(map(bool, (user is not None or given_options(taste), all_users or users, histories)))
        > 1
    ):
        raise PalateError("Give one of --all-users or --users, --histories, or --user and --liked.")
    is_batch = all_users or users or histories
    if (ray or sent) and not is_batch:
        raise PalateError("--ray and --sent are for --all-users, --users or --histories.")
    output.check_ending(to.out, to.format)
    log = choice.reading.read(histories) if histories else None
    if histories:  # The flags for reading describe that table, and no other.
        choice = replace(choice, reading=ReadingFlags())
    recommender = choice.load(model)
    options: dict[str, Any] = choice.options() | {"k": k, "offset": offset}
    if is_batch:
        options |= {"users": users and read_ids("users", users, "user_id")["user_id"], "sent": sent}
        answers = recommender.recommend_all(log, reasons=reasons, ray=ray, **options)
        print_answers(answers, to, many=True)
    else:
        print_answers([recommender.recommend(user, **given_options(taste), **options)], to)


def similar(
    model: Path,
    recipe: str,
    /,
    *,
    healthier: bool = False,
    user: str | None = None,
    k: Count = None,
    offset: Offset = None,
    choice: ListFlags = ListFlags(),
    to: OutputFlags = OutputFlags(),
) -> None:
    """List recipes like one recipe.

    Example: `palate similar model "Beef Lasagne" --healthier`

    Args:
        model: A model folder.
        recipe: An id or, where it is unambiguous, a name.
        healthier: Only the same kind of dish with more WHO points, and what improves.
        user: Whose saved restrictions apply.
    """
    output.check_ending(to.out, to.format)
    recommender = choice.load(model)
    options: dict[str, Any] = choice.options() | {"k": k, "offset": offset}
    print_answers([recommender.similar(recipe, healthier=healthier, user=user, **options)], to)


def search(
    model: Path,
    /,
    *text: str,
    pantry: bool = False,
    user: str | None = None,
    k: Count = None,
    offset: Offset = None,
    choice: ListFlags = ListFlags(),
    to: OutputFlags = OutputFlags(),
) -> None:
    """Find recipes by what a cook would type.

    Example: `palate search model "quick egg free cake"`

    Args:
        model: A model folder.
        text: Dishes, foods, cuisines, diets, courses, times and what to leave out.
        pantry: The text lists foods at home. Find what can be made of them.
        user: Whose saved restrictions apply, and whose taste breaks ties.
    """
    output.check_ending(to.out, to.format)
    if not text:
        raise PalateError('Say what to look for: palate search MODEL "lentil soup".')
    options: dict[str, Any] = choice.options() | {"k": k, "offset": offset}
    answer = choice.load(model).search(" ".join(text), pantry=pantry, user=user, **options)
    print_answers([answer], to)


def print_answers(answers: Iterable[Answer], to: OutputFlags, *, many: bool = False) -> None:
    notes: dict[str, None] = {}

    def noted() -> Iterator[Answer]:
        for answer in answers:
            notes.update(dict.fromkeys(answer.notes))
            yield answer

    if to.for_a_person:
        for answer in filter(None, noted()):
            _print(answer, many)
    else:
        tables: Iterator[pl.DataFrame] = (answer.table for answer in noted())
        output.write(tables, to.format, to.out)
    for note in notes:
        tell(note)


def _print(answer: Answer, many: bool) -> None:
    cells = [_cells(row) for row in answer]
    titles = [title for title in cells[0] if any(row[title] for row in cells)]
    titles = [title for title in titles if many or title != "User"]
    rows = ([row[title] for title in titles] for row in cells)
    if many or len(cells) > MOST_WRAPPED_ROWS:
        print_columns(titles, rows)
    else:
        print_table(titles, rows, right=["#"])


def _cells(row: Recommendation) -> dict[str, str | None]:
    goals = (f"{row.health} of {row.health_known}", estimates_in_words(row.estimated))
    return {
        "User": row.user_id,
        "#": str(row.rank),
        "Id": row.recipe_id,
        "Recipe": row.name,
        "WHO goals": "unknown" if row.health is None else ", ".join(filter(None, goals)),
        "High in": ", ".join(row.red_lights),
        "Why": row.reason,
    }
