"""From a judgement to one decision per tool, in each gateway's format. Pure."""
