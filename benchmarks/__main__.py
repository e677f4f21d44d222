"""`make bench`. An argument is a number of records, `sync`, `checks` or `growth`, which takes all that follows it."""

import sys

from benchmarks import checks, growth, scale, sync

NAMED = {"sync": sync, "checks": checks}

arguments = iter(sys.argv[1:] or [*NAMED, "10000", "100000", "1000000", "growth"])
for argument in arguments:
    if argument == "growth":
        growth.main(*arguments)
    elif argument in NAMED:
        NAMED[argument].main()
    else:
        scale.main(int(argument))
