"""Times one peer on one saved model, and prints the result as JSON. `scoring.py` runs it.

It imports nothing of treegen, because lleaves needs an older llvmlite than Numba does.
"""

import json
import os
import pickle
import sys
import time
from pathlib import Path

import numpy as np

REPEATS = 5


def best_seconds(score):
    """The least processor time of several calls."""
    times = []
    for _ in range(REPEATS):
        started = time.process_time()
        score()
        times.append(time.process_time() - started)
    return min(times)


def spent():
    """Processor time so far, with that of any compiler that was started."""
    return sum(os.times()[:4])


def is_forest(source):
    return hasattr(source, "estimators_")


def library(source, rows, built):
    if is_forest(source):
        return lambda: getattr(source, "predict_proba", source.predict)(rows)
    return lambda: source.predict(rows, num_threads=1)


def lleaves(source, rows, built):
    import lleaves

    source.save_model(built.with_suffix(".txt"))
    model = lleaves.Model(model_file=str(built.with_suffix(".txt")))
    model.compile(cache=str(built))
    return lambda: model.predict(rows, n_jobs=1)


def tl2cgen(source, rows, built):
    import tl2cgen
    import treelite

    path = built.with_suffix(".so")
    if not path.exists():
        read = (
            treelite.sklearn.import_model if is_forest(source) else treelite.frontend.from_lightgbm
        )
        # In one piece, a large model exhausts the compiler.
        options = {"quantize": 1, "parallel_comp": 20}
        tl2cgen.export_lib(read(source), "gcc", path, params=options, nthread=1)
    predictor, matrix = tl2cgen.Predictor(path, nthread=1), tl2cgen.DMatrix(rows)
    return lambda: predictor.predict(matrix)


def onnxruntime(source, rows, built):
    """In single precision, which is all that the converters write."""
    import onnxmltools
    import onnxruntime
    import skl2onnx
    from onnxmltools.convert.common.data_types import FloatTensorType

    singles = rows.astype(np.float32)
    if not built.exists():
        if is_forest(source):
            options = {"zipmap": False} if hasattr(source, "classes_") else None
            graph = skl2onnx.to_onnx(source, singles[:1], options=options)
        else:
            inputs = [("X", FloatTensorType([None, rows.shape[1]]))]
            graph = onnxmltools.convert_lightgbm(source, initial_types=inputs, zipmap=False)
        built.write_bytes(graph.SerializeToString())
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(built, settings)
    return lambda: session.run(None, {"X": singles})


PEERS = {peer.__name__: peer for peer in (library, lleaves, tl2cgen, onnxruntime)}


def main(peer, folder):
    source = pickle.loads((folder / "source.pickle").read_bytes())
    rows = np.load(folder / "rows.npy")
    started = spent()
    score = PEERS[peer](source, rows, folder / f"{peer}.built")
    record = folder / f"{peer}.seconds"
    if not record.exists():
        record.write_text(str(spent() - started))
    print(json.dumps({"score": best_seconds(score), "compile": float(record.read_text())}))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
