"""The `voxtract` command itself: how errors and messages reach the user."""

import atexit
import gc
import logging
import os
import signal
import sys
import threading
import warnings
from typing import Any

import click

from voxtract.errors import UsageError, VoxtractError, VoxtractWarning
from voxtract.version import __version__


class Command(click.Command):
    def invoke(self, context: click.Context) -> Any:
        from voxtract.formats.output import Claim, under

        claim = Claim(overwrite=context.params.pop("overwrite", False))
        try:
            with under(claim), warnings.catch_warnings(action="always", category=VoxtractWarning):
                warnings.showwarning = lambda message, *_: click.echo(message, err=True)
                return super().invoke(context)
        except UsageError as error:
            raise click.UsageError(str(error), context) from error
        except VoxtractError as error:
            raise click.ClickException(str(error)) from error


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(record.getMessage(), err=True)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100, "show_default": True})
@click.version_option(__version__, prog_name="voxtract")
def main() -> None:
    """Measure the vocal tract and the voice in recordings.

    An INPUT is an audio file, or a folder that is searched for them. Start with `voxtract demo`.
    """
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that no draft is left behind
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the threads are ours; NumPy's own would spin beside them
    # Importing Numba makes a great many lasting objects, and searching them for garbage is a fifth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    logger = logging.getLogger("voxtract")
    logger.handlers = [_Messages()]
    logger.setLevel(logging.INFO)


main.command_class = Command
