"""What researchers count in a saved track: blinks, nods, shakes, and a summary of each face."""
