import sys

from chaja_cli.main import main

sys.exit(main())
