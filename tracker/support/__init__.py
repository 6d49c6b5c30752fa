"""Compiling, threads and stored files."""
