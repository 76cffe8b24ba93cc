"""The command line: flags in, tables out."""

import atexit
import errno
import gc
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from importlib import import_module

from cyclopts import App, Parameter

from palate.cli.terminal import ResultsOnly, tell, tolerate_any_encoding
from palate.errors import PalateError

COMMANDS = {
    "demo": "training",
    "inspect": "data",
    "train": "training",
    "rollback": "training",
    "recommend": "lists",
    "similar": "lists",
    "search": "lists",
    "plan": "planning",
    "serve": "serving",
    "show": "recipes",
    "export": "recipes",
    "evaluate": "evaluation",
    "split": "evaluation",
    "tune": "evaluation",
    "reproduce": "evaluation",
    "simulate": "data",
}
"""Each command's module, which is imported only to run the command or to list them all."""
INTERRUPTED = 130
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def app_for(arguments: Sequence[str]) -> App:
    """With only the command that these arguments name, if they name one."""
    app = App(
        name="palate",
        help="Recommend recipes that a person will like, that are better for them, and that they "
        "can eat.",
        default_parameter=Parameter(negative=(), json_dict=False, json_list=False),
        help_format="markdown",
        suppress_keyboard_interrupt=False,
        result_action="return_none",
    )
    named = [command for command in arguments[:1] if command in COMMANDS]
    for place, command in enumerate(named or COMMANDS):
        module = import_module(f"palate.cli.{COMMANDS[command]}")
        app.command(getattr(module, command), name=command, sort_key=place)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    # Collecting garbage while libraries load, and again at exit, is a sixth of a short command.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # torch's idle threads spin for long, which slows training severalfold beside a busy process.
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
    tolerate_any_encoding()
    arguments = sys.argv[1:] if arguments is None else arguments
    logging.getLogger("palate").handlers = [_Teller()]
    logging.getLogger("palate.evaluation").setLevel(logging.INFO)
    try:
        with redirect_stdout(ResultsOnly(sys.stdout)):
            app_for(arguments)(arguments)
        sys.stdout.flush()
    except PalateError as error:
        tell(f"Error: {error}")
        sys.exit(1)
    except KeyboardInterrupt:
        tell("Stopped. Nothing that was saved before has changed.")
        sys.exit(INTERRUPTED)
    except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
        _drop_output()
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        _drop_output()
        tell(f"Error: Cannot write {error.filename or 'the output'}: {error.strerror}.")
        sys.exit(1)


def _drop_output() -> None:
    """Or Python would fail to write what is left of it at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class _Teller(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())
