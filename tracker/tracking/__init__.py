"""What the trackers of faces and hands share: the Result, the pose filter and the search schedule."""
