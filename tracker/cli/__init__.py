"""The `protopose` command."""
