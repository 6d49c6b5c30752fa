"""The teacher, and everything that is learned from its labels."""
