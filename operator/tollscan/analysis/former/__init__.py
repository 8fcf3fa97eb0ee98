"""The detector of rule set 1, frozen. It fails nothing: it only names findings, so that old waivers still cover them.

A waiver holds a finding's id, which covers the check. Do not edit or extend this package.
"""
