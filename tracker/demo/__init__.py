"""Clips of a real photograph with known motion, for the demo, the tests and the benchmarks."""
