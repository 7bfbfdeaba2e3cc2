"""The commands write and run the user's own file, binary or not, and a fault in it is caught."""

import re
import sys

import pytest

import treegen
from tests.languages.targets import checked, require, runner_of, with_marks
from tests.languages.test_verifying import untidy  # noqa: F401
from tests.models import random_model, stump
from treegen.base.errors import UnsupportedError
from treegen.exporters.formats import FORMATS
from treegen.exporters.workbook.package import Opened, zipped
from treegen.roundtrip.exports import EDITED, STALE, Export, change_in

ENGINES = {"onnx": "onnxruntime", "pmml": "pypmml", "xlsx": "LibreOffice Calc and not by Excel"}


def as_text(to, content):
    if to == "onnx":
        import onnx

        return str(onnx.load_from_string(content))
    return b"".join(Opened(content).parts.values()).decode() if to == "xlsx" else content


def edited(to, content, pattern, replacement):
    assert re.search(pattern, as_text(to, content))
    if to == "pmml":
        return re.sub(pattern, replacement, content)
    if to == "onnx":
        import onnx
        from google.protobuf import text_format

        text = re.sub(pattern, replacement, as_text(to, content))
        return text_format.Parse(text, onnx.ModelProto()).SerializeToString()
    parts = Opened(content).parts.items()
    return zipped({path: re.sub(pattern, replacement, p.decode()).encode() for path, p in parts})


def change(to, content, model):
    return change_in(Export("file", to, content, is_file=True), model)


def test_build_writes_and_runs_each(to, untidy, tmp_path, cli):  # noqa: F811
    folder, name = tmp_path / "out", FORMATS[to].file
    built = cli("build", untidy, "-t", "risk", "--missing=-999", "--also", to, "-o", folder)
    assert built.status == 0
    assert re.search(rf"✓ {name} +all [\d,]+ rows agree .*by {ENGINES[to]}", built.out)
    assert cli("export", folder / "model.json", "-o", tmp_path / name).status == 0
    content = (folder / name).read_bytes()
    assert (tmp_path / name).read_bytes() == content
    text = as_text(to, content if FORMATS[to].binary else content.decode())
    assert "a number; -999 is missing" in text and "a number, 0.5 for 50%" in text
    verified = cli("verify", folder / "model.json", tmp_path / name, "--data", untidy)
    assert verified.status == 0 and "fingerprint" not in verified.out


FAULTS = {
    "a cut by one bit": {
        "onnx": (r"double_data: 15\b(\.0)?", "double_data: 15.000000000000002"),
        "pmml": ('"lessOrEqual"', '"lessThan"'),
        "xlsx": (r"-14\.9997-[\d.]+", "-14.9997-0.000299999999998"),
    },
    "a mark for missing": {
        "onnx": (r"double_data: 99\b", "double_data: 98"),
        "pmml": ('value="99"', 'value="98"'),
        "xlsx": (r",99\)", ",98)"),
    },
    "a label": {"onnx": ('data: "B"', 'data: "b"'), "pmml": ('"B"', '"b"'), "xlsx": (">B<", ">b<")},
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_caught(to, fault):
    model = with_marks(stump())
    content = edited(to, treegen.export(model, to), *FAULTS[fault][to])
    (check,) = checked(model, to, content).checks
    assert check.differing and check.problem is None
    assert change(to, content, model) == EDITED


def test_descriptions_are_no_code_and_another_model_is_stale(to):
    model = with_marks(random_model("rules"))
    content = edited(to, treegen.export(model, to), "a number", "any number")
    assert change(to, content, model) is None
    assert change(to, content, stump()) == STALE


def test_an_edited_file_is_run_if_edits_are_allowed(tmp_path):
    require("onnx")
    path = tmp_path / "model.onnx"
    path.write_bytes(edited("onnx", treegen.export(stump(), "onnx"), '"v0"', '"axis"'))
    assert not treegen.verify(stump(), files=path)
    assert treegen.verify(stump(), files=path, allow_edits=True)


def test_a_damaged_file_fails_in_one_line(to, tmp_path):
    path, content = tmp_path / FORMATS[to].file, treegen.export(stump(), to)
    path.write_bytes(content[:300] if FORMATS[to].binary else content[:900].encode())
    (check,) = treegen.verify(stump(), files=path, allow_edits=True).checks
    assert not check.ok and re.fullmatch("cannot be run: .*", check.verdict)


@pytest.mark.parametrize("name", ENGINES)
def test_an_absent_engine_is_no_pass(name, untidy, tmp_path, monkeypatch):  # noqa: F811
    if name == "onnx":
        require(name)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert runner_of(name).lacking()
    built = treegen.build(untidy, "risk", tmp_path / "out", also=name, prune="none")
    file = FORMATS[name].file
    assert built.verification.not_run[file].startswith("There is no ")
    assert file in built.files and name not in [own.format for own in built.verification.checks]
    with pytest.raises(UnsupportedError, match="Install "):
        treegen.verify(built.model, files=built.folder / file)


@pytest.mark.parametrize("name", ["onnx", "xlsx"])
def test_bytes_go_to_no_terminal_and_under_no_other_name(name, cli, tmp_path, monkeypatch):
    stump().save(model := tmp_path / "model.json")
    assert cli("export", model, "--to", "csv", "-o", tmp_path / f"model.{name}").status == 2
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    run = cli("export", model, "--to", name)
    assert run.status == 2 and not run.out and "terminal" in run.err
