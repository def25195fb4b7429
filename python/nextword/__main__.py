"""`python -m nextword` is the `nextword` command."""

from nextword.cli import main

main()
