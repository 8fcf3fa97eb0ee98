"""`python -m tollscan`."""

import sys

from tollscan.cli.main import main

sys.exit(main())
