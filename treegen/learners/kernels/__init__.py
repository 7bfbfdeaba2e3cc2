"""The hot loops of learning. `treegen.jit.compiler` says what a kernel may do."""
