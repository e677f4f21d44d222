"""`make bench`. An argument is a number of records, or `sync`."""

import sys

from benchmarks import scale, sync

for argument in sys.argv[1:] or ["sync", "10000", "100000", "1000000"]:
    sync.main() if argument == "sync" else scale.main(int(argument))
