"""Audit a list of credit rules: test them on fresh rows, question a refusal, compare versions.

Run it from anywhere. It writes credit-report.html in the current folder.
"""

from pathlib import Path

import polars as pl

import treegen

applicants = pl.read_csv(Path(__file__).with_name("credit-g.csv"))
earlier, fresh = applicants.head(700), applicants.tail(300)
model = treegen.fit(earlier, "class", algorithm="rules")

# Does each rule hold up on applicants that it has never met?
print(treegen.export(model, "markdown", data=fresh))
print(treegen.evaluate(model, fresh), end="\n\n")

# Why was the first refused applicant refused?
refused = model.predict(fresh).tolist().index("bad") + 1
print(treegen.explain(model, fresh, row=refused), end="\n\n")

# Who would be treated differently if the rules could not ask about age or marital status?
blind = treegen.fit(earlier.drop("age", "personal_status"), "class", algorithm="rules")
print(treegen.diff(model, blind, fresh).text(limit=3))

page = treegen.report(model, fresh, verification=treegen.verify(model, fresh))
Path("credit-report.html").write_text(page, encoding="utf-8")
