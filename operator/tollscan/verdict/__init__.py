"""From a Report, waivers and a baseline to a signed verdict, and back. Pure."""
