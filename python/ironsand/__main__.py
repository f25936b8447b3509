import sys

from ironsand._cli import main

sys.exit(main())
