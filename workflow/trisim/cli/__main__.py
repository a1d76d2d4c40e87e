"""`python -m trisim.cli` is the `trisim` command."""

import sys

from trisim.cli import main

sys.exit(main())
