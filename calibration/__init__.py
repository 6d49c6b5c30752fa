"""Shipped calibration data, installed as `protopose_calibration`."""
