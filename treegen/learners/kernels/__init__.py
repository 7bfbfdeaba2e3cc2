"""The hot loops of learning. `treegen.jit` says what a kernel may do."""
