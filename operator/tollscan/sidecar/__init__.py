"""The scanner's side of a Job, and what the operator tells the pods that it starts."""
