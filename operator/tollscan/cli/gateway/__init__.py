"""`tollscan gateway`, and the files from which it takes its policy."""
