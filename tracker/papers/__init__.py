"""The experiments of the two papers, which `protopose model reproduce` runs."""
