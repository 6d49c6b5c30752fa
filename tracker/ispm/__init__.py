"""Dias and Buxton's Integrated Shape and Pose Model. It knows nothing of images."""
