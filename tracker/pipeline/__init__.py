"""From frames to Results."""
