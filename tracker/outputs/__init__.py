"""Consumers of Results: files, the network, the pointer and avatars."""
