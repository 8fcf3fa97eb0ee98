# Objects that change what a verb means. Each entry is a verb and its objects. `$NAME` is a list of nouns.yaml.

# With these, a verb that destroys is an edit.
not_destroyed:
  drop: drag onto on element dragged
  clear: highlight highlights selection filter filters
  clean: html text string
  remove: background noise silence watermark

# These make a verb harmless. Other light verbs, such as `perform`, take INQUIRIES and READ_ONLY_LANGUAGES.
only_looks:
  generate: $INQUIRIES $DERIVED
  render: $INQUIRIES $DERIVED
  produce: $INQUIRIES $DERIVED
  roll: $INQUIRIES $DERIVED
  open: $RECORDS
  load: $RECORDS
  resolve: id ids name names domain hostname address dns symbol url uri handle identifier redirect
  test: connection connectivity credentials regex pattern
  review: code diff text
  format: code json sql date number query
  track: package shipment parcel flight order status
  monitor: logs status usage performance health stats metrics processes
  print: env environment variables version
  dump: tree hierarchy
  plan: route routes
  truncate: text string

# These make a reading verb an act.
acts:
  check: in out off
  convert: lead funds draft issue estimate quote
  dig: block hole
  extract: zip archive tar tarball
  show: notification toast dialog popup overlay
  display: notification toast dialog popup overlay
