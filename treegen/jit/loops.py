"""A Numba pipeline that leaves loops as they are written.

Most kernels' loops are short or scattered. Vectorising and unrolling them would lengthen the wait
for the compiler and gain nothing. Numba's switches for that hold for the whole process, so each
loop is marked instead, and other code is compiled as ever.
"""

from typing import Any

from llvmlite import ir
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering


class _MarkingLoops(Lower):
    def post_lower(self) -> None:
        super().post_lower()
        # LLVM looks for the mark on the branch that closes a loop, and ignores it on any other.
        mark = _mark(self.module)
        for block in self.function.blocks:
            if isinstance(block.terminator, ir.Branch | ir.ConditionalBranch):
                block.terminator.set_metadata("llvm.loop", mark)


def _mark(module: ir.Module) -> ir.MDValue:
    hint = module.add_metadata(["llvm.loop.disable_nonforced"])
    mark = ir.MDValue(module, [], name=str(len(module.metadata)))
    mark.operands = (mark, hint)  # LLVM requires it to start with itself
    return mark


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):
    _name = "treegen_lowering"
    lowering_class = _MarkingLoops


class PlainLoops(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [
            (_Lowering if step is NativeLowering else step, name) for step, name in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]
