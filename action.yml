name: tollscan
description: Scan the MCP servers in manifests, write a job summary, and fail unless all of them pass.
inputs:
  paths:
    description: Files and folders with McpServers and ClusterMcpPolicies, one on each line
    required: true
  baseline:
    description: The folder of approved surfaces. With two lines, the first is compared with and the second approves.
    default: ""
  max-risk:
    description: Fail if a tool is rated above this, whatever its manifest says
    default: ""
  sarif:
    description: Where to write the findings as SARIF
    default: ""
  args:
    description: Further arguments of `tollscan scan`, one on each line
    default: ""
outputs:
  markdown:
    description: The path of the summary, to post as a comment
    value: ${{ steps.scan.outputs.markdown }}
runs:
  using: composite
  steps:
    # -I keeps Python from importing a module of the checkout under review.
    - name: Install tollscan
      shell: bash
      run: |
        python3 -I -m venv "$RUNNER_TEMP/tollscan-venv"
        "$RUNNER_TEMP/tollscan-venv/bin/python" -I -m pip install --quiet \
          --constraint "$GITHUB_ACTION_PATH/requirements/dev.txt" "$GITHUB_ACTION_PATH" uv
    # Inputs arrive as variables, so that none is ever read as shell code.
    - name: Scan
      id: scan
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        BASELINE: ${{ inputs.baseline }}
        MAX_RISK: ${{ inputs.max-risk }}
        SARIF: ${{ inputs.sarif }}
        ARGS: ${{ inputs.args }}
      run: |
        summary=$(mktemp "$RUNNER_TEMP/tollscan-summary.XXXXXX")
        words=(--markdown "$summary")
        add() {
          while IFS= read -r line; do
            if [ -n "$line" ]; then words+=("$1$line"); fi
          done <<< "$2"
        }
        add --file= "$PATHS"
        add --baseline= "$BASELINE"
        add --max-risk= "$MAX_RISK"
        add --sarif= "$SARIF"
        add "" "$ARGS"
        status=0
        PATH="$PATH:$RUNNER_TEMP/tollscan-venv/bin" "$RUNNER_TEMP/tollscan-venv/bin/tollscan" scan "${words[@]}" || status=$?
        cat "$summary" >> "$GITHUB_STEP_SUMMARY"
        echo "markdown=$summary" >> "$GITHUB_OUTPUT"
        exit "$status"
