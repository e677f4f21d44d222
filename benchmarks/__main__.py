"""`make bench`. An argument is a number of records, `sync` or `checks`."""

import sys

from benchmarks import checks, scale, sync

NAMED = {"sync": sync, "checks": checks}

for argument in sys.argv[1:] or [*NAMED, "10000", "100000", "1000000"]:
    NAMED[argument].main() if argument in NAMED else scale.main(int(argument))
