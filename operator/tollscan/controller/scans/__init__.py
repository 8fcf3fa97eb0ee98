"""Running scans: who goes next, the Job, and the conversation with its pod."""
