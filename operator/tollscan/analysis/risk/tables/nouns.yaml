# What the objects of verbs, and the subjects of arguments, say about a tool.

# Things that are looked at. A name that ends in one, with no verb, is probably a getter.
INFORMATION: >-
  status info information details detail stats statistics metrics history logs summary overview usage health version
  versions schema schemas metadata docs documentation help guide guides guidance reference examples tree results
  result report reports analysis analytics insights diagnostics balance balances price prices quote quotes weather
  news trends recommendations suggestions definition definitions references capabilities size hierarchy structure
  outline listing catalog inventory availability directions distance elevation coverage progress comparison breakdown
  timeline transcript instructions tips faq changelog ranking rankings leaderboard dependencies symbols uptime me
  about exists thinking reasoning explanation rates headlines sentiment ratings score scores standings fundamentals
  earnings holders indicators facts spec specs manual readme tutorial cheatsheet topology lineage records article
  articles direction geolocation

# Acts that only look, as the object of `run` or `perform`.
INQUIRIES: >-
  search searches lookup lookups find analysis audit audits check checks report reports diagnostics diagnostic
  comparison calculation calculations research screenshot screenshots snapshot validation inspection count estimate
  preview forecast geocoding lint summary explain arithmetic math mathematical

# What `generate` or `render` can hand back without storing anything.
DERIVED: >-
  types summary summaries chart charts graph plot diagram uuid uuids random hash snippet snippets explanation
  suggestions recommendations insights example examples diff query sql embedding embeddings outline map maps
  visualization dice password passphrase visualizations qr qrcode deeplink deeplinks

# What `open` or `load` merely reads.
RECORDS: nodes entities entries records items rows memories memory context

SHELLS: shell bash sh zsh powershell pwsh cmd terminal cli ssh subprocess argv executable commandline sudo tty

LANGUAGES: >-
  code script scripts javascript js typescript python py ruby lua php perl java applescript osascript jxa groovy
  csharp repl snippet macro program notebook cell eval

# These end an argument's name and give only its form: `script_path`, `binary_name`.
FORMS: path file name id text string content body source

# Work in progress, which is lost when it is stopped.
RUNNING: >-
  build builds job jobs run runs process processes execution pipeline workflow session sessions container instance vm
  machine server service app application project query queue queued deployment running

# Running one of these lets the caller choose the operation.
ANY_OPERATION: command commands arbitrary raw graphql

# Running one of these is open-ended only when the caller picks which.
CALLABLES: tool tools api endpoint rpc function lambda method action operation

# These qualify what is looked at: `current_time`, `top_stories`.
SELECTIONS: current latest recent trending popular available upcoming similar related nearby now

SQL: sql sqlite postgres postgresql mysql mariadb mssql tsql plsql psql pgsql duckdb ddl dml

# Languages that can change data as SQL can, but that no analyzer reads.
OTHER_QUERY_LANGUAGES: cypher opencypher gremlin graphql gql sparql cql aql surrealql n1ql partiql

# Languages with no way to change data.
READ_ONLY_LANGUAGES: >-
  promql logql traceql metricsql jql wiql soql sosl nrql gaql dax mdx lucene xpath jsonpath jq esql dsl kql dql kusto

# A query of these is a search, whatever its language.
SEARCHED: log logs metric metrics trace traces search research semantic vector natural

DATABASES: database databases db warehouse

# In these a verb is half of a noun.
COMPOUNDS: >-
  pull-request pull-requests merge-request merge-requests change-request change-requests change-log order-book
  data-set change-set replica-set stateful-set daemon-set rule-set record-set result-set drop-down open-api open-ai
  use-case dry-run
