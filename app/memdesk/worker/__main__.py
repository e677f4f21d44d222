"""Starting a worker."""

import sys

from memdesk.storage.memory import importing

with importing():
    from memdesk.worker.main import main

if __name__ == "__main__":
    main(*sys.argv[1:])
