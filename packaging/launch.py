"""The bundle's entry point."""

from memdesk.__main__ import main

main()
