"""Compiling and running the C export. Its driver calls the row functions and the batch function."""

from collections.abc import Mapping, Sequence

from treegen.exporters.code.c.syntax import C
from treegen.roundtrip.runners.compiled import Command, CompiledRunner


class CRunner(CompiledRunner):
    tools = {"cc": "a C compiler, such as gcc"}

    def files(self) -> Mapping[str, str]:
        labels_are_text = any(isinstance(label, str) for label in self.model.classes)
        driver = self.driver("driver.c.j2", C, labels_are_text=labels_are_text)
        return {"model.c": self.export.text, "driver.c": driver}

    def commands(self) -> Sequence[Command]:
        return [
            ["cc", "-std=c99", "-O2", "-c", "model.c"],
            ["cc", "-std=c99", "driver.c", "model.o", "-lm", "-o", "driver"],
            ["driver"],
        ]
