"""Learning one user's face from the frames that the teacher labels."""
