"""Compiling and running the C# export, with Mono."""

from collections.abc import Mapping, Sequence

from treegen.exporters.code.typed.csharp import CSHARP
from treegen.roundtrip.runners.compiled import Command, CompiledRunner


class CSharpRunner(CompiledRunner):
    tools = {"mcs": "Mono's C# compiler", "mono": "Mono"}

    def files(self) -> Mapping[str, str]:
        namespace = self.declared(r"namespace\s+([\w.]+)")
        name = self.declared(r"(?:(?:public|internal|static|partial)\s+)*class\s+(\w+)") or "Model"
        model = f"{namespace}.{name}" if namespace else name
        return {
            "Model.cs": self.export.text,
            "Driver.cs": self.driver("Driver.cs.j2", CSHARP, model=model),
        }

    def commands(self) -> Sequence[Command]:
        return [
            ["mcs", "-codepage:utf8", "-out:driver.exe", "Model.cs", "Driver.cs"],
            ["mono", "driver.exe"],
        ]
