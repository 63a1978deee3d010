"""Brings in the checks of the installed seatrial. Your own go beside this file."""

import reframe  # noqa: F401 - ReFrame loads only files that import it

from seatrial.check import include_installed_checks

include_installed_checks(globals())
