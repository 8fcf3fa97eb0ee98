"""The gateway's side that faces clients: stdio, and Streamable HTTP."""
