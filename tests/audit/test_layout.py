"""The report is legible and whole in Chromium and Firefox: on a phone, on a desk and on paper."""

import re
import subprocess
from functools import cache

import numpy as np
import pytest

import treegen
from tests.audit.browsers import HEIGHT
from tests.models import deep_tree, lone_leaf, stump, wide_tree

PHONE, TABLET, DESK = 390, 1030, 1280
# Whether a reader sees the middle of an element: it is on the screen, and nothing covers it.
SEEN = """(element => {
  const { x, y, width, height } = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
})"""


def outcomes(count):
    rng = np.random.default_rng(count)
    kinds = rng.integers(count, size=60 * count)
    labels = [f"diaporthe-stem-canker-{kind:02}" for kind in kinds]
    rows = {"x": kinds + rng.normal(0, 0.3, len(kinds)), "disease": labels}
    return treegen.report(treegen.fit(rows, "disease", max_leaves=count), rows)


@pytest.fixture(scope="module")
def report(credit, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    makers = {
        "credit": lambda: treegen.report(
            treegen.fit(credit[0], "class", prune="none", max_leaves=60, positive="bad"), credit[1]
        ),
        "wide": lambda: treegen.report(wide_tree(243)),
        "deep": lambda: treegen.report(deep_tree()),
        "seven": lambda: outcomes(7),
        "nineteen": lambda: outcomes(19),
    }

    @cache
    def file(name):
        path = folder / f"{name}.html"
        path.write_text(makers[name](), "utf-8")
        return path

    return file


def is_seen(window, selector):
    return window.run(f"() => {SEEN}(document.querySelector('{selector}'))")


@pytest.mark.parametrize("width", [PHONE, TABLET, DESK])
@pytest.mark.parametrize("name", ["credit", "deep", "nineteen"])
def test_the_tree_and_the_rules_need_no_scrolling_but_the_pages(window, report, name, width):
    window.open(report(name), width)
    faults = window.run("""() => {
      document.querySelector("[data-open=Infinity]").click();
      const all = (selector) => [...document.querySelectorAll(selector)];
      const room = (line) => line.clientWidth - parseFloat(getComputedStyle(line).paddingLeft);
      const spills = (box) =>
        box.scrollWidth > box.clientWidth + 1 || box.scrollHeight > box.clientHeight + 1;
      return [
        ...all("html").filter((page) => page.scrollWidth > page.clientWidth),
        ...all("#tree, #rules, :is(#tree, #rules) > :not(h2)").filter(spills),
        ...all(".branch").filter((line) => room(line) < 160),
      ].map((fault) => fault.outerHTML.slice(0, 80));
    }""")
    assert faults == []


@pytest.mark.parametrize("width", [PHONE, DESK])
def test_the_answer_waits_for_a_case_and_then_stays_in_view(window, report, width):
    window.open(report("credit"), width)
    assert window.run("() => !document.querySelector('#answer, .asked, .lit')")
    for field in "label:first-child > *", "label:last-child > *":
        window.run(f"""() => {{
          const field = document.querySelector("{field}");
          field.scrollIntoView({{ block: "center" }});
          field.value = "1";
          field.dispatchEvent(new Event("input", {{ bubbles: true }}));
        }}""")
        assert is_seen(window, "#answer") and is_seen(window, field)


def test_sorting_shows_the_new_first_rule(window, report):
    window.open(report("credit"), DESK, "#rule-40")
    assert is_seen(window, "#rule-40 a") and is_seen(window, "th:nth-child(4) button")
    window.run("() => document.querySelector('th:nth-child(4) button').click()")
    assert is_seen(window, "#rule-table tbody a")


@pytest.mark.parametrize("width", [PHONE, DESK])
def test_keyboard_focus_is_never_covered(window, report, width):
    window.open(report("wide"), width, "#rule-40")
    window.run("() => document.querySelector('#rule-40 a').focus()")
    for number in range(39, 27, -1):
        window.tab_back()
        assert is_seen(window, f"#rule-{number} a")
    assert window.run("() => document.activeElement.textContent") == "28"


@pytest.mark.parametrize("width", [PHONE, DESK])
def test_an_address_opens_the_branch_of_its_leaf(window, report, width):
    window.open(report("wide"), width, "#leaf-120")
    assert is_seen(window, "#leaf-120 a")
    top = window.run("""() => new Promise((done) => {
      const link = document.querySelector("#leaf-200 a");
      addEventListener("hashchange", () => done(link.getBoundingClientRect().top));
      location.hash = "#leaf-200";
    })""")
    assert 0 < top < HEIGHT and is_seen(window, "#leaf-200 a")


def test_the_key_gives_every_outcome_a_colour_of_its_own(window, report):
    window.open(report("nineteen"), DESK)
    colours = window.run("""() => [...document.querySelectorAll(".tools .outcome")]
      .map((entry) => getComputedStyle(entry, "::before").backgroundColor)""")
    assert len(colours) == len(set(colours)) == 19


def words_on_paper(window, file, pdftotext):
    """Each word, with its height and its right edge in points."""
    command = [pdftotext, "-bbox", "-", "-"]
    found = subprocess.run(command, input=window.printed(file), capture_output=True, check=True)
    boxes = re.findall(r'yMin="(.+?)" xMax="(.+?)" yMax="(.+?)">(.+?)<', found.stdout.decode())
    return [(word, float(low) - float(top), float(right)) for top, right, low, word in boxes]


def test_paper_loses_nothing_and_does_not_shrink(window, report, pdftotext):
    heights = []
    for name, count in ("credit", 2), ("seven", 7), ("nineteen", 19):
        words = words_on_paper(window, report(name), pdftotext)
        texts = [word for word, _, _ in words]
        assert texts.count("Predicted") >= 2 * count and texts.count("(precision)") == 2
        assert max(right for _, _, right in words) < 560  # A4 is 595 wide, with a margin of 40
        heights.append(words[texts.index("Predicting")][1])
    assert heights == pytest.approx([heights[0]] * 3, rel=0.01)


def test_a_rule_without_training_rows_has_a_warning_and_no_confidence(show):
    rows = {"c": ["a"] * 30 + ["b"] * 30 + ["c"] * 30, "y": ["p"] * 30 + ["q"] * 30 + ["r"] * 30}
    page = show(treegen.report(treegen.fit(rows, "y", algorithm="id3")))
    page.get_by_label("c").select_option(label="(something else)")
    verdict = page.inner_text("#verdict")
    assert "No training row reached" in verdict and "%" not in verdict
    assert (
        page.locator("#branches .flag, #rule-table .flag").all_inner_texts()
        == ["no training rows"] * 2
    )
    page.get_by_label("c").select_option(label="a")
    assert "Confidence: 100.0%" in page.inner_text("#verdict")


def test_a_model_that_asks_nothing_answers_at_once(show):
    assert show(treegen.report(lone_leaf())).is_visible("#answer")


def test_the_reader_gets_no_advice_for_a_command_line(cli, tmp_path):
    model, table = tmp_path / "model.json", tmp_path / "rows.csv"
    stump().save(model)
    table.write_bytes("x,town\n1,Besançon\n20,Orléans\n".encode("cp1252"))
    done = cli("report", model, "--data", table, "--no-verify")
    assert "--encoding" in done.err and "Give target" in done.err
    assert "Read the text as" in done.out and "show drift, not quality" in done.out
    for html in done.out, treegen.report(wide_tree(400)):
        words = re.sub(r"<(script|style).*?</\1>|<[^>]*>", " ", html, flags=re.S)
        assert not re.search(r"--\w|treegen [a-z]|Give target", words)
