"""The entry point: parses, runs one verb, and turns a user's mistake into one line."""

import logging
import os
import shlex
import sys
import warnings
from collections.abc import Sequence

from sketchzoo.app import verbs
from sketchzoo.app.arguments import parse
from sketchzoo.geometry.errors import InputError, one_line

MISTAKE, INTERRUPTED = 2, 130


def run(argv: Sequence[str]) -> int:
    """Runs a command line in this process, and returns its exit status."""
    log, handler = logging.getLogger("sketchzoo"), logging.StreamHandler()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: log.warning("sketchzoo: warning: %s", message)
            args = parse(argv)
            args.command = shlex.join(["sketchzoo", *argv])
            return getattr(verbs, args.verb.replace("-", "_"))(args) or 0
    except (InputError, OSError) as error:
        log.error("sketchzoo: %s", one_line(error))
        return MISTAKE
    except KeyboardInterrupt:
        return INTERRUPTED
    finally:
        log.removeHandler(handler)
        log.propagate = True


def main() -> int:
    status = run(sys.argv[1:])
    if status and any(option.startswith(("--coordinator", "--cluster")) for option in sys.argv):
        # A normal exit would wait for the other hosts, which may never have come.
        logging.shutdown()
        sys.stdout.flush()
        os._exit(status)
    return status
