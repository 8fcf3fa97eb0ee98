"""A learned reader of meaning. It sees text alone, shares nothing with the rules, and can only add findings."""
