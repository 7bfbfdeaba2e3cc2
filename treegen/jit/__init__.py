"""Kernels: compiling them, and the threads that they run on."""
