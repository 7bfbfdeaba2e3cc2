"""Run treegen beside its peers, and print times, ratios and peak memory as Markdown.

    pip install ".[bench]"
    python benchmarks/speed.py              everything: about 15 minutes
    python benchmarks/speed.py cart forest  only the cases whose keys contain these words

Each contender runs in a process of its own, on two cores. docs/speed.md has the results.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

from speed_cases import CASES
from speed_peers import CORES, Unavailable

SECONDS_EACH = 3.0  # a contender is repeated for this long, and its best time counts
MOST_REPEATS = 30
LONG_SECONDS = 20.0  # a run this long is not repeated


def best_time(work: Callable[[], object]) -> float:
    """The least time of several runs. Work that times itself returns its own seconds."""
    times: list[float] = []
    spent = 0.0
    while len(times) < 2 or (spent < SECONDS_EACH and len(times) < MOST_REPEATS):
        start = time.perf_counter()
        own = work()
        taken = time.perf_counter() - start
        times.append(own if type(own) is float else taken)
        spent += taken if len(times) > 1 else 0  # the first run loads code
        if taken > LONG_SECONDS:
            break
    return min(times)


def measure(key: str, name: str) -> None:
    try:
        seconds = best_time(CASES[key].contenders[name]())
    except (ImportError, Unavailable) as error:
        print(json.dumps({"absent": str(error)}))
        return
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    peak = max(usage.ru_maxrss for usage in usages) * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps({"seconds": seconds, "bytes": peak}))


def spelt(result: dict) -> str:
    seconds = result["seconds"]
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}, {result['bytes'] / 1e6:,.0f} MB"


def row(key: str) -> str:
    results = {}
    for name in CASES[key].contenders:
        run = subprocess.run([sys.executable, __file__, "--one", key, name], capture_output=True)
        if run.returncode:
            sys.exit(f"{name} failed on {key}:\n{run.stderr.decode()}")
        results[name] = json.loads(run.stdout.splitlines()[-1])
    ours = results.pop("treegen")
    if "absent" in ours:
        return f"| {CASES[key].title} | not run: {ours['absent']} | |"
    timed = sorted((r["seconds"], name) for name, r in results.items() if "seconds" in r)
    peers = [f"**{s / ours['seconds']:.1f}x** {name} ({spelt(results[name])})" for s, name in timed]
    peers += [f"{name} not run: {r['absent']}" for name, r in results.items() if "absent" in r]
    return f"| {CASES[key].title} | {spelt(ours)} | {'; '.join(peers)} |"


def main(words: list[str]) -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    print("| Work | treegen | Times as fast as |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BENCHMARK_FOLDER"] = folder
        for key in CASES:
            if not words or any(word in key for word in words):
                print(row(key), flush=True)


if __name__ == "__main__":
    measure(*sys.argv[2:]) if sys.argv[1:2] == ["--one"] else main(sys.argv[1:])
