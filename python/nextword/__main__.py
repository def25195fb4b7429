"""`python -m nextword` is the `nextword` command."""

from _nextword_launcher import main

main()
