# The ways to run code without passing a command. `Route` in indirect.py explains the fields.
# `$NAME` is one of the groups here, a list of verbs.yaml, or `PROGRAMMING` of nouns.py.

groups:
  INSTALLS: $KEEPS deploy publish upload install schedule manage define replace
  LAUNCHES: $RUNS start launch spawn restart
  PROGRAMS: binary executable exe program interpreter
  HOSTED: >-
    function functions worker lambda trigger triggers procedure hook hooks macro tool plugin extension script scripts
    apex
  SOURCE: $PROGRAMMING trigger apex executed execute executes evaluate evaluated run runs
  EXTENSIONS: extension extensions plugin plugins addon addons module dll

routes:
  - reason: takes code that will run later
    words:
      verbs: $INSTALLS
      arguments: code script
      named: $HOSTED
  - reason: takes code that will run later
    words:
      verbs: $INSTALLS
      arguments: body source definition content contents
      named: $HOSTED
      about: $SOURCE
  - reason: takes code that will run later
    words:
      verbs: $INSTALLS $LAUNCHES
      arguments: script scripts userdata
      about: $SOURCE
  - reason: chooses the program that runs
    words:
      verbs: $LAUNCHES
      arguments: $PROGRAMS script playbook
  - reason: chooses the program that runs
    words:
      verbs: $INSTALLS open load attach connect
      arguments: $PROGRAMS
      about: run runs launch execute start spawn debug debugger debugging
  - reason: chooses an extension, whose code will run
    words:
      verbs: install load inject
      arguments: path url uri file source package name dir directory repo repository
      named: $EXTENSIONS server
  - reason: chooses an extension, whose code will run
    words:
      verbs: $RUNS
      arguments: $EXTENSIONS
  - reason: takes a program's command line
    words:
      verbs: $LAUNCHES
      arguments: args argv flags
      about: $PROGRAMS process application cli command arbitrary
  - reason: takes code to run
    words:
      verbs: evaluate eval
      arguments: expression expr
      about: debug debugger debugged debugging frame paused breakpoint runtime process page
  - reason: takes a migration to run
    words:
      verbs: $RUNS apply
      arguments: query statement statements
      named: migration migrations
  - reason: lets the caller send any request
    words:
      verbs: $RUNS post put patch delete create update send
      arguments: path endpoint
      about: api rest endpoint
      qualified: any arbitrary raw generic
  - reason: is typed into a console
    firm: true
    words:
      verbs: send interact write type press paste input enter inject
      arguments: input keys key keystrokes text data stdin chars characters line
      about: terminal shell repl tty pty pane tmux ssh stdin console serial debugger interpreter interactive
  - reason: lets the caller send any request
    words:
      verbs: $RUNS send make request perform
      arguments: endpoint method route
      about: request requests call api rest rpc http
  - reason: lets the caller choose what is called
    words:
      verbs: call invoke
      arguments: service action procedure method
      named: service procedure method rpc
