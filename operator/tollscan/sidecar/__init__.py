"""The scanner container of a scan Job, and the protocol that it speaks with the operator."""
