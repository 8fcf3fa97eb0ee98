groups:
  - name: tollscan
    rules:
      - alert: TollscanHasNoLeader
        expr: absent(tollscan_leader == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No tollscan operator is working, so nothing is rescanned and no policy is tightened.
      - alert: TollscanSigningKeyUnusable
        expr: tollscan_signing_key_usable == 0 and tollscan_leader == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The signing key's Secret is missing or damaged.
      - alert: TollscanReconcileErrors
        expr: rate(tollscan_reconcile_errors_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The operator keeps failing to reconcile. Its log says why.
      - alert: McpServerFailed
        expr: tollscan_mcpserver_verdict{verdict="FAIL"} == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.name }} failed its scan, and its policy denies everything."
      - alert: McpServerNotReady
        expr: tollscan_mcpserver_ready == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.name }} has no usable verdict."
      - alert: McpServerDrifted
        expr: tollscan_mcpserver_drifted == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.name }} changed its tools and awaits approval."
      - alert: McpServerVerdictExpiring
        expr: tollscan_mcpserver_expiring == 1
        labels: {severity: warning}
        annotations:
          summary: "The verdict of {{ $labels.namespace }}/{{ $labels.name }}, or one of its waivers, expires soon."
      - alert: McpGatewayDeniesEverything
        expr: tollscan_gateway_policy_refused == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The gateway of {{ $labels.namespace }}/{{ $labels.server }} has no usable bundle. Its log says why."
      - alert: McpGatewayRefusesMostCalls
        expr: >-
          sum by (namespace, server) (rate(tollscan_gateway_decisions_total{method="tools/call", decision=~"deny|hold|unlogged"}[10m]))
          / sum by (namespace, server) (rate(tollscan_gateway_decisions_total{method="tools/call"}[10m])) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The gateway of {{ $labels.namespace }}/{{ $labels.server }} refuses over half of its calls."
      - alert: McpServerAnswersSlowly
        expr: histogram_quantile(0.9, sum by (namespace, server, le) (rate(tollscan_gateway_call_seconds_bucket[10m]))) > 60
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A tenth of the calls to {{ $labels.namespace }}/{{ $labels.server }} take over a minute."
      - alert: McpServerDoesNotAnswer
        expr: rate(tollscan_gateway_server_errors_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The gateway of {{ $labels.namespace }}/{{ $labels.server }} keeps getting no answer from its server."
