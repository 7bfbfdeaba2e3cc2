"""Scoring 50,000 rows on one thread: generated C and `Model.predict`, against the peers.

    python benchmarks/scoring.py CACHE --peers VENV/bin/python [CASE ...]

VENV holds the peers that docs/speed.md lists. Models and the peers' compiled code are kept in the
folder CACHE, so only the first run is slow. The C is written and compiled afresh each time.
"""

import argparse
import ctypes
import json
import os
import pickle
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ.update(TREEGEN_THREADS="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
from scoring_cases import CASES
from scoring_peers import PEERS, best_seconds, is_forest, spent

import treegen

BUILDS = {"C, -O2": ["-O2"], "C, -O3 -march=native": ["-O3", "-march=native"]}


def prepared(folder, make):
    """The source library's model, and the rows."""
    if not (folder / "source.pickle").exists():
        folder.mkdir(parents=True, exist_ok=True)
        source, rows = make()
        np.save(folder / "rows.npy", rows)
        (folder / "source.pickle").write_bytes(pickle.dumps(source))
    return pickle.loads((folder / "source.pickle").read_bytes()), np.load(folder / "rows.npy")


def time_c(model, rows, flags):
    values, out = np.ascontiguousarray(model.encode(rows)), np.empty(len(rows))
    with TemporaryDirectory() as folder:
        Path(folder, "model.c").write_text(treegen.export(model, "c"), encoding="utf-8")
        started = spent()
        command = ["gcc", *flags, "-shared", "-fPIC", "model.c", "-lm", "-o", "model.so"]
        subprocess.run(command, cwd=folder, check=True)
        compiling = spent() - started
        batch = ctypes.CDLL(str(Path(folder, "model.so"))).model_predict_batch
    seconds = best_seconds(lambda: batch(values.ctypes, ctypes.c_size_t(len(out)), out.ctypes))
    scored = model.score(values)
    if not np.array_equal(out, scored.classes if model.classes else scored.outputs[:, 0]):
        sys.exit("The C does not give the model's answers.")
    return {"score": seconds, "compile": compiling}


def time_peer(python, peer, folder):
    script = Path(__file__).with_name("scoring_peers.py")
    done = subprocess.run([python, script, peer, folder], capture_output=True, text=True)
    if done.returncode:
        print(f"  {peer} failed: {done.stderr.strip().splitlines()[-1:]}")
        return None
    return json.loads(done.stdout.splitlines()[-1])


def run_case(name, cache, python, skipped):
    title, make = CASES[name]
    source, rows = prepared(cache / name, make)
    model = treegen.import_model(source)
    print(f"{name}: {title} ({model.n_leaves:,} leaves)", flush=True)
    # lleaves reads only LightGBM's models.
    able = [peer for peer in PEERS if not (peer == "lleaves" and is_forest(source))]
    times = {peer: time_peer(python, peer, cache / name) for peer in able if peer not in skipped}
    times = {peer: own for peer, own in times.items() if own}
    fastest = min((own["score"] for own in times.values()), default=np.nan)
    times["model.predict"] = {"score": best_seconds(lambda: model.predict(rows)), "compile": 0}
    times |= {build: time_c(model, rows, flags) for build, flags in BUILDS.items()}
    for who, own in times.items():
        line = f"  {who:22}{1000 * own['score']:7.1f} ms {fastest / own['score']:5.1f}x"
        print(line + (f"   built in {own['compile']:.1f} s" if own["compile"] > 0.05 else ""))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cache", type=Path)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--peers", default=sys.executable, help="the Python that has the peers")
    parser.add_argument("--skip", action="append", default=[], choices=PEERS)
    given = parser.parse_intermixed_args()
    for case in given.cases:
        run_case(case, given.cache, given.peers, given.skip)
