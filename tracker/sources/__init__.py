"""Frames with their capture times: cameras, files, folders and streams."""
