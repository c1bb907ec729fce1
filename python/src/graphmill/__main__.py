"""`python -m graphmill` is the `graphmill` command."""

from ._launcher import main

main()
