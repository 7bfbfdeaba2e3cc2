"""Time the first build after installing, and then compiling every kernel, from an empty cache.

python benchmarks/compiling.py
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PENGUINS = Path(__file__).parent.parent / "examples/penguins.csv"
EVERY_KERNEL = f"""
import treegen
for algorithm in ("cart", "c45"):
    treegen.fit({str(PENGUINS)!r}, "species", algorithm)
"""


def seconds(*words, **environment):
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        environment |= {"TREEGEN_CACHE_DIR": str(Path(folder, "cache"))}
        subprocess.run(
            [sys.executable, *words],
            cwd=folder,
            env=os.environ | environment,
            check=True,
            capture_output=True,
        )
        return time.perf_counter() - start


if __name__ == "__main__":
    first = seconds("-m", "treegen", "build", PENGUINS, "--target", "species")
    print(f"First build of penguins: {first:.1f} s")
    print(f"Compiling every kernel: {seconds('-c', EVERY_KERNEL, TREEGEN_COMPILE='always'):.1f} s")
