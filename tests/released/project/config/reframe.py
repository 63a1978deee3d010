"""ReFrame's settings, derived from the files in systems/."""

from seatrial.measure import entrance

site_configuration = entrance.site_configuration(__file__)
