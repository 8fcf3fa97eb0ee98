- id: tollscan
  name: tollscan
  description: Scan the MCP servers in the repository's manifests. This starts them.
  language: python
  entry: tollscan scan
  args: [-f, .]
  # A rule or a ConfigMap that did not change still bears on a server that did.
  pass_filenames: false
  files: (?i)\.(ya?ml|json)$
