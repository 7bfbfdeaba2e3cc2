"""Running the JavaScript and TypeScript exports in Node.js."""

import json
from collections.abc import Mapping, Sequence

from treegen.base.templating import render
from treegen.exporters.plan import Plan
from treegen.roundtrip.runners.compiled import Command, CompiledRunner


class JavaScriptRunner(CompiledRunner):
    tools = {"node": "Node.js"}
    source = "model.js"

    def files(self) -> Mapping[str, str]:
        plan = Plan(self.model)
        columns = json.dumps([(column.name, column.kind) for column in plan.inputs])
        return {
            self.source: self.export.text,
            "driver.js": render("drivers/driver.js.j2", plan=plan, columns=columns),
            "package.json": '{"type": "module"}',
        }

    def commands(self) -> Sequence[Command]:
        return [["node", "driver.js"]]


class TypeScriptRunner(JavaScriptRunner):
    tools = {"tsc": "TypeScript", "node": "Node.js"}
    source = "model.ts"

    def files(self) -> Mapping[str, str]:
        options = {"target": "es2020", "module": "es2020", "lib": ["es2020"], "types": []}
        project = {"compilerOptions": options | {"strict": True, "skipLibCheck": True}}
        return {**super().files(), "tsconfig.json": json.dumps(project)}

    def commands(self) -> Sequence[Command]:
        return [["tsc"], *super().commands()]
