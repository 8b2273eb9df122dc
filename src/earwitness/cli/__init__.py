"""The `earwitness` command. It only parses and prints."""

import gc
import io
import logging
import os
import sys

import click

from earwitness.errors import EarwitnessError

log = logging.getLogger("earwitness")


class _Messages(logging.Handler):
    """Looks up stderr at each message, so that a progress bar can make room for it."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr, flush=True)


def main() -> None:
    # NumPy's BLAS is never used here, and its idle threads would compete with the engines'.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    log.addHandler(_Messages())
    log.setLevel(logging.INFO)
    log.propagate = False
    gc.set_threshold(50_000)  # starting makes many objects and no garbage
    status = _run()
    gc.freeze()  # so that the exit does not search all those objects
    sys.exit(status)


def _run() -> int:
    """Gives the exit status."""
    from earwitness.cli.app import app

    try:
        status: int = app.main(prog_name="earwitness", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except click.Abort:
        os._exit(130)  # without waiting for the threads that are inside a network
    except (EarwitnessError, OSError) as error:
        log.error("%s", error)
        return 2
    except ModuleNotFoundError as error:
        log.error("this command needs %s: install earwitness with its [%s] extra", error.name, _extra_for(error.name))
        return 2
    return status


def _extra_for(module: str | None) -> str:
    if module == "ray":
        return "ray"
    return "serve" if sys.argv[1] == "serve" else "train"
