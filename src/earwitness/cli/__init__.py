"""The `earwitness` command. It only parses and prints."""

import io
import logging
import os
import sys

from earwitness.errors import EarwitnessError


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
    log = logging.getLogger("earwitness")
    log.addHandler(_Messages())
    log.setLevel(logging.INFO)
    log.propagate = False
    from earwitness.cli.app import app

    try:
        app(prog_name="earwitness")
    except (EarwitnessError, OSError) as error:
        log.error("%s", error)
        sys.exit(2)
    except ModuleNotFoundError as error:
        extra = "serve" if sys.argv[1] == "serve" else "train"
        log.error("this command needs %s: install earwitness with its [%s] extra", error.name, extra)
        sys.exit(2)
