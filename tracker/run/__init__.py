"""One way to run: a record of options, and the builder that makes a source, a Tracker and outputs of it."""
