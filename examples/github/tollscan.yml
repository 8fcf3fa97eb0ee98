# Copy to .github/workflows/. It expects three folders:
#   rules/     ClusterMcpPolicies, and the Namespaces that they select. Only the base branch's copy is read.
#   servers/   McpServers
#   approved/  from `tollscan scan -f rules servers --baseline approved --update-baseline`
#
# Set the variables TOLLSCAN_REPOSITORY and TOLLSCAN_COMMIT to a repository with tollscan's source, and a commit of it.
# GitHub runs a pull request's own copy of this file. Require this workflow in a ruleset, or give .github/ code owners.
name: tollscan
# Never pull_request_target: a scan runs the packages that the pull request names.
on: pull_request
permissions:
  contents: read
jobs:
  scan:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.TOLLSCAN_REPOSITORY }}
          ref: ${{ vars.TOLLSCAN_COMMIT }}
          path: tollscan
          persist-credentials: false
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
          persist-credentials: false
      - uses: actions/checkout@v5
        with:
          path: head
          persist-credentials: false
      - uses: ./tollscan
        with:
          paths: |
            base/rules
            head/servers
          baseline: |
            base/approved
            head/approved
          sarif: tollscan.sarif
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: tollscan-sarif
          path: tollscan.sarif
