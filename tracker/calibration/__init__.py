"""Learning a profile, the guided routine, and measuring the lens."""
