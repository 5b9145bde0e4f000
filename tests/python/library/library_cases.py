"""Every case of the high-level vector API."""

import library_layouts
import library_maths
import library_rows
from library_harness import PRELUDE

CASES = [*library_maths.CASES, *library_rows.CASES, *library_layouts.CASES]
SOURCE = PRELUDE + "".join(case.source() for case in CASES)
