"""Reading a saved track, and drawing it."""
