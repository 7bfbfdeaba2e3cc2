"""Running the commands on a page of the docs.

After a change to learning or wording, set TREEGEN_UPDATE_GUIDE=1 to write the new output in.
"""

import os
import re
import shlex
import subprocess

STEP = re.compile(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)


def replayed(page, cli):
    """The page's text, once its commands have been run here and have printed what it shows."""

    def run(step):
        command, shown = step.groups()
        program, *arguments = shlex.split(command)
        if program != "treegen":
            subprocess.run(command, shell=True, check=True)
            return step[0]
        done = cli(*arguments)
        assert done.status == (arguments[0] == "diff"), done.err
        return f"$ {command}\n{done.out if shown else ''}"

    text = STEP.sub(run, page.read_text("utf-8"))
    if os.environ.get("TREEGEN_UPDATE_GUIDE"):
        page.write_text(text, "utf-8")
    assert text == page.read_text("utf-8"), "Run this test with TREEGEN_UPDATE_GUIDE=1."
    return text
