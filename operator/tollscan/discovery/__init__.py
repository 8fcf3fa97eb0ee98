"""From a connection to the Surface that a server declares. Nothing is called, fetched or read."""
