import sys

from sketchzoo.app.main import main

if __name__ == "__main__":
    sys.exit(main())
