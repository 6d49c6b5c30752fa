"""From one record of options to a source, a Tracker and its outputs."""
