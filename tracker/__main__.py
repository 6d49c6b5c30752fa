"""`python -m tracker` is the `protopose` command."""

from tracker.cli.app import main

if __name__ == "__main__":
    main()
