"""The `treegen` program."""

import gc


def run() -> None:
    # A command makes millions of objects and hardly any cycles. Looking for those as often as
    # Python usually does, and again at exit, takes a fifth of its time.
    gc.set_threshold(1_000_000, 50, 50)
    from treegen.cli import main

    try:
        main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
