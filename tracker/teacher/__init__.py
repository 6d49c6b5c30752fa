"""MediaPipe's networks, which find faces and hands and label their points."""
