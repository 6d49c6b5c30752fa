"""Shipped model data, installed as `protopose_models`."""
