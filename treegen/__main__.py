"""The `treegen` program."""

import gc
import signal
import sys


def run() -> None:
    # A command makes millions of objects and hardly any cycles. Looking for those as often as
    # Python usually does, and again at exit, takes a fifth of its time.
    gc.set_threshold(1_000_000, 50, 50)
    # Leaving by an exception removes unfinished files, which Python's own way of dying would not.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    from treegen.cli import main

    try:
        main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
