"""Compiling and running the Java export."""

from collections.abc import Mapping, Sequence

from treegen.exporters.code.typed.java import JAVA
from treegen.roundtrip.runners.compiled import Command, CompiledRunner

_QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")


class JavaRunner(CompiledRunner):
    tools = {"javac": "a JDK, version 11 or later", "java": "a JDK, version 11 or later"}

    def files(self) -> Mapping[str, str]:
        package = self.declared(r"package\s+([\w.]+)")
        name = self.declared(r"(?:(?:public|final)\s+)*class\s+(\w+)") or "Model"
        model = f"{package}.{name}" if package else name
        return {
            f"{name}.java": self.export.text,
            "TreegenDriver.java": self.driver("Driver.java.j2", JAVA, model=model),
        }

    def commands(self) -> Sequence[Command]:
        flags = [f"-J{flag}" for flag in _QUICK_START]
        return [
            ["javac", *flags, "-encoding", "UTF-8", "-proc:none", "-d", ".", *self.files()],
            ["java", *_QUICK_START, "-cp", ".", "TreegenDriver"],
        ]
