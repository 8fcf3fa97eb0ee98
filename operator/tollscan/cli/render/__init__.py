"""The report that `scan` and `report` share, and one file for each format that it is written in."""
