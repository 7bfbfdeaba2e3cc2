"""Scoring never drops a row that could be data, and never scores one that plainly is not."""

import pytest

import treegen

HEADER = "island,length,mass,cover\n"
ROWS = "Dream,10,100,none\nBiscoe,20,200,none\n" * 3


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kept")
    rows = [
        "Torgersen,10,100,none,a",
        "Dream,20,unknown,total,b",
        "Biscoe,30,300,average,a",
        "Notes: none,40,400,total loss,b",
    ]
    (folder / "t.csv").write_text("island,length,mass,cover,y\n" + "\n".join(rows * 10))
    treegen.fit(folder / "t.csv", "y", missing="unknown").save(folder / "m.json")
    return folder / "m.json"


@pytest.fixture
def spare_rows(cli, saved, model_file):
    """How many rows are scored beside the plain ones, alike by the command and the library."""

    def count(text):
        run = cli("predict", model_file, saved(text))
        assert run.status == 0, run.err
        scored = len(treegen.load(model_file).predict(saved(text)))
        assert scored == run.out.count("\n") - 1
        return scored - ROWS.count("\n")

    return count


@pytest.mark.parametrize(
    "ending",
    [
        "\nTorgersen,,,",
        "\nTorgersen",
        "\nAnvers Island,,,",  # unseen
        "Notes: none,,,",
        "Source: a survey\nTorgersen,,,",
        ",90,,",  # the sum, by chance
        ",15,,average",
        ",90,900,total",
        "Mean,12,,",
        "Dream,90,5,total loss",
        "Sum Island,90,5,none",
    ],
)
def test_a_last_row_that_could_be_data_is_scored(spare_rows, ending):
    assert spare_rows(f"{HEADER}{ROWS}{ending}\n") == len(ending.strip().splitlines())


@pytest.mark.parametrize(
    "ending",
    [
        "Total,90,900,",
        'Total,,"$900.00",',
        "Mean,15,150,",
        ",90,900,",
        ",Total,900,",
        "\nSource: a survey of 2020,,,",
        "\nMeasured at the station in spring\n(6 rows)",
    ],
)
def test_plain_totals_and_footnotes_are_not_scored(spare_rows, ending):
    assert spare_rows(f"A title\n\n{HEADER}{ROWS}{ending}\n") == 0


@pytest.mark.parametrize(("first", "spare"), [(",mm,g,", 0), (",,unknown,", 1), ("Dream,,,", 1)])
def test_units_are_told_from_a_first_row_of_gaps(spare_rows, first, spare):
    assert spare_rows(f"{HEADER}{first}\n{ROWS}") == spare


@pytest.mark.parametrize(("row", "spare"), [("Group total,30,300,", 0), ("Dream,30,300,total", 3)])
def test_subtotals_are_told_from_a_category_that_adds_up(spare_rows, row, spare):
    assert spare_rows(HEADER + ROWS.replace("200,none\n", f"200,none\n{row}\n")) == spare


def test_padding_is_skipped_with_a_note(spare_rows, caplog):
    assert spare_rows(f"{HEADER}{ROWS},,,\n") == 1
    assert spare_rows(f"{HEADER}{ROWS},,,\n,,,\n") == 0
    assert caplog.messages == ["Skipped 2 rows of empty cells below the data."]
