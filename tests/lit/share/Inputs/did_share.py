"""%did_share: demands that `share` left fewer updates than it found, in the last comparison."""

import re
import sys
from pathlib import Path

functions = re.findall(r"shared .*: (\d+) updates for (\d+)", Path(sys.argv[1]).read_text())
after = sum(int(updates) for updates, _ in functions)
before = sum(int(updates) for _, updates in functions)
if after >= before:
    sys.exit(f"nothing was saved: {after} updates for {before}")
