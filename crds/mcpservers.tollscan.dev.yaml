# Generated from operator/tollscan/api by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: mcpservers.tollscan.dev
spec:
  group: tollscan.dev
  scope: Namespaced
  names:
    kind: McpServer
    listKind: McpServerList
    plural: mcpservers
    singular: mcpserver
    shortNames:
    - mcpscan
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Verdict
      type: string
      jsonPath: .status.verdict
    - name: Risk
      type: string
      jsonPath: .status.overallRisk
    - name: Tools
      type: integer
      jsonPath: .status.toolCount
    - name: Allowed
      type: integer
      jsonPath: .status.counts.allowed
    - name: Denied
      type: integer
      jsonPath: .status.counts.denied
    - name: Held
      type: integer
      jsonPath: .status.counts.held
    - name: Waived
      type: integer
      jsonPath: .status.counts.waived
    - name: Loosened
      type: integer
      jsonPath: .status.counts.loosened
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: URL
      type: string
      jsonPath: .status.gateway.url
      priority: 1
    - name: Expires
      type: string
      jsonPath: .status.expiresAt
      priority: 1
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    selectableFields:
    - jsonPath: .status.verdict
    - jsonPath: .status.overallRisk
    schema:
      openAPIV3Schema:
        type: object
        description: An MCP server to scan. Its status holds a signed verdict, and a ConfigMap its gateway policy.
        required:
        - spec
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              maxRisk:
                enum:
                - safe
                - read
                - write
                - destructive
                - dangerous
                type: string
                description: 'A tool above this fails the verdict, unless you set it to deny in policy.tools or policy.actions.
                  The default deny does not count. Default: dangerous.'
              allowDegraded:
                description: Accept a scan that could not see everything.
                type: boolean
              onDrift:
                description: 'When the surface changes: Hold denies new and changed tools, Fail fails the verdict, and Accept
                  takes the change, unless approvedFingerprint is set. Default: Hold.'
                enum:
                - Hold
                - Fail
                - Accept
                type: string
              approvedFingerprint:
                pattern: ^sha256:[a-f0-9]{64}$
                type: string
                description: The surface that a person approved. While it is set, nothing else moves the baseline.
              waivers:
                description: Findings that do not fail the verdict.
                items:
                  properties:
                    id:
                      description: The finding's id. It changes with the text it covers.
                      maxLength: 128
                      minLength: 1
                      type: string
                    reason:
                      description: Why the finding is acceptable. It is signed.
                      maxLength: 512
                      pattern: \S
                      type: string
                    expires:
                      maxLength: 25
                      pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9]{2}:[0-9]{2}:[0-9]{2}(Z|[+-][0-9]{2}:[0-9]{2}))?$
                      type: string
                      description: 'An RFC 3339 time, or a date, which means 00:00 UTC on that day. Default: never.'
                  required:
                  - id
                  - reason
                  type: object
                  x-kubernetes-validations:
                  - message: expires must be a real date before the year 9999; leave it out for a waiver that never expires
                    rule: '!has(self.expires) || (self.expires.matches(''^([0-9]{4}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|([0-9]{2}(0[48]|[2468][048]|[13579][26])|(0[48]|[2468][048]|[13579][26])00)-02-29)(T([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9]))?$'')
                      && self.expires > ''0002'' && self.expires < ''9999'')'
                  - message: reason is a placeholder; say why the finding is acceptable
                    rule: '!self.reason.matches(''(?i)^[^a-z0-9]*(todo|tbd|fixme)([^a-z0-9]*|[^a-z0-9]+say why.*)$'')'
                maxItems: 256
                type: array
              policy:
                properties:
                  configMapName:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                    description: 'Where to publish. Default: <name>-tollgate.'
                  serverName:
                    maxLength: 253
                    pattern: ^[A-Za-z0-9][A-Za-z0-9_.-]*$
                    type: string
                    description: 'The server''s key in tollgate.yaml, and its target in agentgateway. Default: the McpServer''s
                      name.'
                  command:
                    description: 'How the gateway starts the server. Default: what was scanned, pinned.'
                    items:
                      type: string
                    type: array
                  actions:
                    properties:
                      safe:
                        enum:
                        - allow
                        - prompt
                        - deny
                        type: string
                        description: 'Default: allow.'
                      read:
                        enum:
                        - allow
                        - prompt
                        - deny
                        type: string
                        description: 'Default: allow. An analyzer still checks a URL or path, and a read of credentials prompts.'
                      write:
                        enum:
                        - allow
                        - prompt
                        - deny
                        type: string
                        description: 'Default: prompt.'
                      destructive:
                        enum:
                        - allow
                        - prompt
                        - deny
                        type: string
                        description: 'Default: deny.'
                      dangerous:
                        enum:
                        - allow
                        - prompt
                        - deny
                        type: string
                        description: 'Default: smart if an SQL or shell argument is the only danger, and deny otherwise.'
                      unknown:
                        enum:
                        - allow
                        - prompt
                        - deny
                        type: string
                        description: 'For tools that the scan did not see. Default: prompt.'
                    type: object
                    description: The action for each risk level.
                  tools:
                    additionalProperties:
                      properties:
                        action:
                          description: Used as written, unless the tool is held or malformed. smart needs a tool with an analyzer.
                          enum:
                          - allow
                          - prompt
                          - deny
                          - smart
                          type: string
                      required:
                      - action
                      type: object
                    description: Actions for single tools, by exact name.
                    type: object
                  formats:
                    description: 'The gateways to write for. Default: [tollgate].'
                    items:
                      enum:
                      - tollgate
                      - agentgateway
                      - agentgateway-policy
                      - cedar
                      type: string
                    maxItems: 4
                    minItems: 1
                    type: array
                  sharedBackend:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                    description: 'For agentgateway-policy: the AgentgatewayBackend in which serverName is one target of several.
                      Default: the policy covers the whole backend that is named serverName.'
                type: object
                description: The policy to publish.
              image:
                maxLength: 512
                pattern: ^[A-Za-z0-9][A-Za-z0-9._:/-]*(@sha256:[a-f0-9]{64})?$
                type: string
                description: A container image that runs the server. Set exactly one of image, npm, pypi, url and sourceRef.
              npm:
                maxLength: 300
                pattern: ^(@[a-z0-9][a-z0-9._-]*/)?[A-Za-z0-9][A-Za-z0-9._-]*(@[A-Za-z0-9^~][A-Za-z0-9.+*-]*)?$
                type: string
                description: An npm package, as name or name@version.
              pypi:
                maxLength: 300
                pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*(\[[A-Za-z0-9._,-]+\])?(([=~!<>]=|[<>])[A-Za-z0-9.*+!]+,?)*$
                type: string
                description: A PyPI package, as name or name==version.
              url:
                maxLength: 2048
                pattern: ^https?://[^\s/@?#]+([/?]\S*)?$
                type: string
                description: A running server or A2A agent. Credentials go in headers or oauth, never in the URL.
              sourceRef:
                properties:
                  apiGroup:
                    description: Its API group.
                    enum:
                    - toolhive.stacklok.dev
                    - kagent.dev
                    - mcp.x-k8s.io
                    type: string
                  kind:
                    description: Its kind.
                    enum:
                    - MCPServer
                    - MCPRemoteProxy
                    - RemoteMCPServer
                    type: string
                  name:
                    description: Its name, in the McpServer's namespace.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - apiGroup
                - kind
                - name
                type: object
                x-kubernetes-validations:
                - message: MCPRemoteProxy is a kind of toolhive.stacklok.dev
                  rule: self.kind != 'MCPRemoteProxy' || self.apiGroup == 'toolhive.stacklok.dev'
                - message: RemoteMCPServer is a kind of kagent.dev
                  rule: self.kind != 'RemoteMCPServer' || self.apiGroup == 'kagent.dev'
                description: Another operator's resource, which describes the server.
              transport:
                enum:
                - stdio
                - http
                - sse
                - a2a
                type: string
                description: 'Default: stdio, or detected when url or port is set.'
              port:
                maximum: 65535
                minimum: 1
                type: integer
                description: Where a server in the scan pod listens for HTTP.
              path:
                maxLength: 1024
                pattern: ^/\S*$
                type: string
                description: 'Path on that port. Default: /mcp; /sse for sse; / for a2a.'
              command:
                description: 'As in a Pod. Default: the image''s entrypoint or the package''s program.'
                items:
                  type: string
                type: array
              args:
                description: As in a Pod.
                items:
                  type: string
                type: array
              env:
                description: The server's environment, as in a Pod.
                items:
                  properties:
                    name:
                      description: Name of the variable.
                      maxLength: 253
                      pattern: ^[A-Za-z0-9_.-]+$
                      type: string
                    value:
                      type: string
                      description: A literal value. Put secrets in valueFrom.
                    valueFrom:
                      properties:
                        secretKeyRef:
                          properties:
                            name:
                              description: Name of an object in the McpServer's namespace.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            optional:
                              description: Go on if it is missing.
                              type: boolean
                            key:
                              description: The key to read.
                              maxLength: 253
                              pattern: ^[A-Za-z0-9_.-]+$
                              type: string
                          required:
                          - name
                          - key
                          type: object
                          description: A key of a Secret. Its value is redacted.
                        configMapKeyRef:
                          properties:
                            name:
                              description: Name of an object in the McpServer's namespace.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            optional:
                              description: Go on if it is missing.
                              type: boolean
                            key:
                              description: The key to read.
                              maxLength: 253
                              pattern: ^[A-Za-z0-9_.-]+$
                              type: string
                          required:
                          - name
                          - key
                          type: object
                          description: A key of a ConfigMap.
                        fieldRef:
                          properties:
                            apiVersion:
                              type: string
                              description: Version of the schema that fieldPath is written in.
                            fieldPath:
                              description: Field of the scan pod, such as metadata.namespace.
                              type: string
                          required:
                          - fieldPath
                          type: object
                          description: A field of the scan pod.
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of secretKeyRef, configMapKeyRef, fieldRef
                        rule: '[has(self.secretKeyRef), has(self.configMapKeyRef), has(self.fieldRef)].filter(given, given).size()
                          == 1'
                      description: Where to read the value.
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set value or valueFrom, not both
                    rule: '!(has(self.value) && has(self.valueFrom))'
                maxItems: 256
                type: array
              envFrom:
                description: As in a Pod.
                items:
                  properties:
                    prefix:
                      maxLength: 253
                      pattern: ^[A-Za-z0-9_.-]+$
                      type: string
                      description: Put before each key.
                    secretRef:
                      properties:
                        name:
                          description: Name of an object in the McpServer's namespace.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        optional:
                          description: Go on if it is missing.
                          type: boolean
                      required:
                      - name
                      type: object
                      description: A Secret. Its values are redacted.
                    configMapRef:
                      properties:
                        name:
                          description: Name of an object in the McpServer's namespace.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        optional:
                          description: Go on if it is missing.
                          type: boolean
                      required:
                      - name
                      type: object
                      description: A ConfigMap.
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of secretRef, configMapRef
                    rule: '[has(self.secretRef), has(self.configMapRef)].filter(given, given).size() == 1'
                maxItems: 32
                type: array
              imagePullSecrets:
                description: Secrets for pulling the server's image.
                items:
                  properties:
                    name:
                      description: Name of an object in the McpServer's namespace.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                  required:
                  - name
                  type: object
                type: array
              resources:
                properties:
                  requests:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^[0-9]+(\.[0-9]+)?([KMGTPE]i|[numkMGTPE]|[eE][0-9]+)?$
                      x-kubernetes-int-or-string: true
                    description: What the container is guaranteed.
                    type: object
                  limits:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^[0-9]+(\.[0-9]+)?([KMGTPE]i|[numkMGTPE]|[eE][0-9]+)?$
                      x-kubernetes-int-or-string: true
                    description: What the container may use at most.
                    type: object
                type: object
                description: 'Of the server''s container. Default: from the chart.'
              headers:
                description: Sent with each HTTP request.
                items:
                  properties:
                    name:
                      description: Name of the header.
                      maxLength: 128
                      pattern: ^[A-Za-z0-9_.-]+$
                      type: string
                    value:
                      pattern: ^[ -~]*$
                      type: string
                      description: A literal value. Put secrets in valueFrom.
                    valueFrom:
                      properties:
                        secretKeyRef:
                          properties:
                            name:
                              description: Name of an object in the McpServer's namespace.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            optional:
                              description: Go on if it is missing.
                              type: boolean
                            key:
                              description: The key to read.
                              maxLength: 253
                              pattern: ^[A-Za-z0-9_.-]+$
                              type: string
                          required:
                          - name
                          - key
                          type: object
                          description: A key of a Secret. Its value is redacted.
                        configMapKeyRef:
                          properties:
                            name:
                              description: Name of an object in the McpServer's namespace.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              type: string
                            optional:
                              description: Go on if it is missing.
                              type: boolean
                            key:
                              description: The key to read.
                              maxLength: 253
                              pattern: ^[A-Za-z0-9_.-]+$
                              type: string
                          required:
                          - name
                          - key
                          type: object
                          description: A key of a ConfigMap.
                        fieldRef:
                          properties:
                            apiVersion:
                              type: string
                              description: Version of the schema that fieldPath is written in.
                            fieldPath:
                              description: Field of the scan pod, such as metadata.namespace.
                              type: string
                          required:
                          - fieldPath
                          type: object
                          description: A field of the scan pod.
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of secretKeyRef, configMapKeyRef, fieldRef
                        rule: '[has(self.secretKeyRef), has(self.configMapKeyRef), has(self.fieldRef)].filter(given, given).size()
                          == 1'
                      description: Where to read the whole value, such as 'Bearer abc'.
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of value, valueFrom
                    rule: '[has(self.value), has(self.valueFrom)].filter(given, given).size() == 1'
                maxItems: 32
                type: array
              oauth:
                properties:
                  clientId:
                    description: The client's id at the issuer.
                    maxLength: 512
                    minLength: 1
                    type: string
                  issuer:
                    description: The authorization server. It alone gets the secret, whichever one the MCP server names.
                    maxLength: 512
                    pattern: ^https://[^\s@?#]+$
                    type: string
                  scopes:
                    description: 'The scopes to ask for. Default: the issuer''s.'
                    items:
                      maxLength: 512
                      pattern: ^[!#-\[\]-~]+$
                      type: string
                    maxItems: 64
                    type: array
                  clientSecret:
                    properties:
                      secretKeyRef:
                        properties:
                          name:
                            description: Name of an object in the McpServer's namespace.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          key:
                            description: The key to read.
                            maxLength: 253
                            pattern: ^[A-Za-z0-9_.-]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                        description: A key of a Secret. Its value is redacted.
                    required:
                    - secretKeyRef
                    type: object
                    description: Where to read the client's secret.
                required:
                - clientId
                - issuer
                - clientSecret
                type: object
                description: Get tokens for the url with OAuth client credentials.
              caBundle:
                maxLength: 65536
                minLength: 1
                type: string
                description: 'Extra CA certificates to trust: PEM, plain or in base64.'
              suspend:
                description: Start no scans. The verdict still expires.
                type: boolean
              scan:
                properties:
                  timeout:
                    description: 'Longest a scan may take, with pulling and installing. Default: 2m.'
                    maxLength: 33
                    pattern: ^([0-9]{1,6}(\.[0-9]{1,3})?(s|m|h)){1,3}$
                    type: string
                  interval:
                    description: 'Time between scans, less up to 10% of jitter. Default: 24h.'
                    maxLength: 33
                    pattern: ^([0-9]{1,6}(\.[0-9]{1,3})?(s|m|h)){1,3}$
                    type: string
                  validFor:
                    description: 'How long after a scan its verdict holds. Default: 168h.'
                    maxLength: 33
                    pattern: ^([0-9]{1,6}(\.[0-9]{1,3})?(s|m|h)){1,3}$
                    type: string
                  network:
                    enum:
                    - None
                    - Open
                    type: string
                    description: 'None denies the scan pod all traffic. Default: None for an image; other sources need Open.'
                  pod:
                    properties:
                      labels:
                        additionalProperties:
                          type: string
                        description: Extra labels. They override the mesh opt-outs.
                        maxProperties: 64
                        type: object
                      annotations:
                        additionalProperties:
                          type: string
                        description: Extra annotations. They override the mesh opt-outs.
                        type: object
                      nodeSelector:
                        additionalProperties:
                          type: string
                        description: As in a Pod.
                        type: object
                      tolerations:
                        description: As in a Pod.
                        items:
                          properties:
                            key:
                              type: string
                              description: The taint's key; empty matches all.
                            operator:
                              enum:
                              - Exists
                              - Equal
                              type: string
                              description: 'Default: Equal.'
                            value:
                              type: string
                              description: The taint's value.
                            effect:
                              type: string
                              description: The taint's effect; empty matches all.
                            tolerationSeconds:
                              type: integer
                              description: How long a NoExecute taint is tolerated.
                          type: object
                        type: array
                      affinity:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        description: As in a Pod.
                      priorityClassName:
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                        description: As in a Pod.
                      runtimeClassName:
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                        description: As in a Pod; use it for a sandboxed runtime.
                      runAsUser:
                        maximum: 2147483647
                        minimum: 1
                        type: integer
                        description: The server's user id. Never root.
                      runAsGroup:
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                        description: The server's group id.
                      volumes:
                        description: Volumes for the server.
                        items:
                          properties:
                            name:
                              description: Name that volumeMounts use.
                              maxLength: 56
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                            emptyDir:
                              properties:
                                medium:
                                  enum:
                                  - ''
                                  - Memory
                                  type: string
                                  description: Memory for a tmpfs.
                                sizeLimit:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  pattern: ^[0-9]+(\.[0-9]+)?([KMGTPE]i|[numkMGTPE]|[eE][0-9]+)?$
                                  x-kubernetes-int-or-string: true
                                  description: The most it may hold.
                              type: object
                              description: An empty, writable folder.
                            configMap:
                              properties:
                                items:
                                  description: 'The keys to mount. Default: all.'
                                  items:
                                    properties:
                                      key:
                                        description: The key to mount.
                                        maxLength: 253
                                        pattern: ^[A-Za-z0-9_.-]+$
                                        type: string
                                      path:
                                        description: Its file, relative to the mount.
                                        type: string
                                      mode:
                                        maximum: 511
                                        minimum: 0
                                        type: integer
                                        description: The file's mode.
                                    required:
                                    - key
                                    - path
                                    type: object
                                  type: array
                                defaultMode:
                                  maximum: 511
                                  minimum: 0
                                  type: integer
                                  description: Mode of the files.
                                optional:
                                  description: Go on if the object is missing.
                                  type: boolean
                                name:
                                  description: Name of the ConfigMap.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                  type: string
                              required:
                              - name
                              type: object
                              description: Files from a ConfigMap.
                            secret:
                              properties:
                                items:
                                  description: 'The keys to mount. Default: all.'
                                  items:
                                    properties:
                                      key:
                                        description: The key to mount.
                                        maxLength: 253
                                        pattern: ^[A-Za-z0-9_.-]+$
                                        type: string
                                      path:
                                        description: Its file, relative to the mount.
                                        type: string
                                      mode:
                                        maximum: 511
                                        minimum: 0
                                        type: integer
                                        description: The file's mode.
                                    required:
                                    - key
                                    - path
                                    type: object
                                  type: array
                                defaultMode:
                                  maximum: 511
                                  minimum: 0
                                  type: integer
                                  description: Mode of the files.
                                optional:
                                  description: Go on if the object is missing.
                                  type: boolean
                                secretName:
                                  description: Name of the Secret.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                  type: string
                              required:
                              - secretName
                              type: object
                              description: Files from a Secret. Their contents are redacted.
                            persistentVolumeClaim:
                              properties:
                                claimName:
                                  description: Name of the PersistentVolumeClaim.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                  type: string
                                readOnly:
                                  description: Mount it read-only.
                                  type: boolean
                              required:
                              - claimName
                              type: object
                              description: A persistent volume.
                          required:
                          - name
                          type: object
                          x-kubernetes-validations:
                          - message: set exactly one of emptyDir, configMap, secret, persistentVolumeClaim
                            rule: '[has(self.emptyDir), has(self.configMap), has(self.secret), has(self.persistentVolumeClaim)].filter(given,
                              given).size() == 1'
                        maxItems: 16
                        type: array
                      volumeMounts:
                        description: Where the server sees those volumes.
                        items:
                          properties:
                            name:
                              description: One of scan.pod.volumes.
                              maxLength: 56
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                            mountPath:
                              description: Absolute path in the server's container.
                              pattern: ^/
                              type: string
                            subPath:
                              type: string
                              description: Path within the volume.
                            readOnly:
                              description: Mount it read-only.
                              type: boolean
                          required:
                          - name
                          - mountPath
                          type: object
                        maxItems: 32
                        type: array
                    type: object
                    x-kubernetes-validations:
                    - message: labels under tollscan.dev/ are reserved
                      rule: '!has(self.labels) || self.labels.all(key, !key.startsWith(''tollscan.dev/''))'
                    - message: each volumeMount must name one of volumes
                      rule: '!has(self.volumeMounts) || self.volumeMounts.all(mount, has(self.volumes) && self.volumes.exists(volume,
                        volume.name == mount.name))'
                    description: Settings of the scan pod.
                type: object
                x-kubernetes-validations:
                - message: timeout must be from 1s to 1h
                  rule: '!has(self.timeout) || (duration(self.timeout) >= duration(''1s'') && duration(self.timeout) <= duration(''1h''))'
                - message: interval must be at least 5s
                  rule: '!has(self.interval) || duration(self.interval) >= duration(''5s'')'
                - message: validFor (default 168h) must exceed interval (default 24h)
                  rule: 'duration(has(self.validFor) ? self.validFor : ''168h'') > duration(has(self.interval) ? self.interval
                    : ''24h'')'
                description: When and where to scan.
              gateway:
                properties:
                  callers:
                    description: Who may call. Anyone else gets 401.
                    items:
                      properties:
                        serviceAccount:
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                          description: A ServiceAccount. It sends a projected token with the audience tollscan.
                        namespace:
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                          description: 'Of the ServiceAccount. Default: the McpServer''s.'
                        oidc:
                          properties:
                            issuer:
                              description: The tokens' iss. Its keys are found by OpenID Connect discovery.
                              maxLength: 512
                              pattern: ^https://[^\s@?#]+$
                              type: string
                            audience:
                              description: What the tokens' aud must hold.
                              maxLength: 512
                              minLength: 1
                              type: string
                            subjects:
                              description: The values of sub that may call.
                              items:
                                type: string
                              maxItems: 256
                              minItems: 1
                              type: array
                            caBundle:
                              maxLength: 65536
                              minLength: 1
                              type: string
                              description: Extra CA certificates to trust for the issuer.
                          required:
                          - issuer
                          - audience
                          - subjects
                          type: object
                          description: Subjects of an OpenID Connect issuer.
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of serviceAccount, oidc
                        rule: '[has(self.serviceAccount), has(self.oidc)].filter(given, given).size() == 1'
                      - message: namespace needs serviceAccount
                        rule: '!has(self.__namespace__) || has(self.serviceAccount)'
                    maxItems: 64
                    type: array
                  anonymous:
                    description: Serve anyone who can connect.
                    type: boolean
                  tls:
                    properties:
                      secretName:
                        description: A Secret with tls.crt and tls.key. A renewal is picked up.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    required:
                    - secretName
                    type: object
                    description: Serve HTTPS.
                  hosts:
                    description: Host names that clients use besides the Service's, such as an Ingress's.
                    items:
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    maxItems: 16
                    type: array
                  pod:
                    properties:
                      labels:
                        additionalProperties:
                          type: string
                        description: Extra labels. They override the mesh opt-outs.
                        maxProperties: 64
                        type: object
                      annotations:
                        additionalProperties:
                          type: string
                        description: Extra annotations. They override the mesh opt-outs.
                        type: object
                      nodeSelector:
                        additionalProperties:
                          type: string
                        description: As in a Pod.
                        type: object
                      tolerations:
                        description: As in a Pod.
                        items:
                          properties:
                            key:
                              type: string
                              description: The taint's key; empty matches all.
                            operator:
                              enum:
                              - Exists
                              - Equal
                              type: string
                              description: 'Default: Equal.'
                            value:
                              type: string
                              description: The taint's value.
                            effect:
                              type: string
                              description: The taint's effect; empty matches all.
                            tolerationSeconds:
                              type: integer
                              description: How long a NoExecute taint is tolerated.
                          type: object
                        type: array
                      affinity:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        description: As in a Pod.
                      priorityClassName:
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                        description: As in a Pod.
                      runtimeClassName:
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                        description: As in a Pod; use it for a sandboxed runtime.
                      runAsUser:
                        maximum: 2147483647
                        minimum: 1
                        type: integer
                        description: The server's user id. Never root.
                      runAsGroup:
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                        description: The server's group id.
                      volumes:
                        description: Volumes for the server.
                        items:
                          properties:
                            name:
                              description: Name that volumeMounts use.
                              maxLength: 56
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                            emptyDir:
                              properties:
                                medium:
                                  enum:
                                  - ''
                                  - Memory
                                  type: string
                                  description: Memory for a tmpfs.
                                sizeLimit:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  pattern: ^[0-9]+(\.[0-9]+)?([KMGTPE]i|[numkMGTPE]|[eE][0-9]+)?$
                                  x-kubernetes-int-or-string: true
                                  description: The most it may hold.
                              type: object
                              description: An empty, writable folder.
                            configMap:
                              properties:
                                items:
                                  description: 'The keys to mount. Default: all.'
                                  items:
                                    properties:
                                      key:
                                        description: The key to mount.
                                        maxLength: 253
                                        pattern: ^[A-Za-z0-9_.-]+$
                                        type: string
                                      path:
                                        description: Its file, relative to the mount.
                                        type: string
                                      mode:
                                        maximum: 511
                                        minimum: 0
                                        type: integer
                                        description: The file's mode.
                                    required:
                                    - key
                                    - path
                                    type: object
                                  type: array
                                defaultMode:
                                  maximum: 511
                                  minimum: 0
                                  type: integer
                                  description: Mode of the files.
                                optional:
                                  description: Go on if the object is missing.
                                  type: boolean
                                name:
                                  description: Name of the ConfigMap.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                  type: string
                              required:
                              - name
                              type: object
                              description: Files from a ConfigMap.
                            secret:
                              properties:
                                items:
                                  description: 'The keys to mount. Default: all.'
                                  items:
                                    properties:
                                      key:
                                        description: The key to mount.
                                        maxLength: 253
                                        pattern: ^[A-Za-z0-9_.-]+$
                                        type: string
                                      path:
                                        description: Its file, relative to the mount.
                                        type: string
                                      mode:
                                        maximum: 511
                                        minimum: 0
                                        type: integer
                                        description: The file's mode.
                                    required:
                                    - key
                                    - path
                                    type: object
                                  type: array
                                defaultMode:
                                  maximum: 511
                                  minimum: 0
                                  type: integer
                                  description: Mode of the files.
                                optional:
                                  description: Go on if the object is missing.
                                  type: boolean
                                secretName:
                                  description: Name of the Secret.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                  type: string
                              required:
                              - secretName
                              type: object
                              description: Files from a Secret. Their contents are redacted.
                            persistentVolumeClaim:
                              properties:
                                claimName:
                                  description: Name of the PersistentVolumeClaim.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                  type: string
                                readOnly:
                                  description: Mount it read-only.
                                  type: boolean
                              required:
                              - claimName
                              type: object
                              description: A persistent volume.
                          required:
                          - name
                          type: object
                          x-kubernetes-validations:
                          - message: set exactly one of emptyDir, configMap, secret, persistentVolumeClaim
                            rule: '[has(self.emptyDir), has(self.configMap), has(self.secret), has(self.persistentVolumeClaim)].filter(given,
                              given).size() == 1'
                        maxItems: 16
                        type: array
                      volumeMounts:
                        description: Where the server sees those volumes.
                        items:
                          properties:
                            name:
                              description: One of scan.pod.volumes.
                              maxLength: 56
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                            mountPath:
                              description: Absolute path in the server's container.
                              pattern: ^/
                              type: string
                            subPath:
                              type: string
                              description: Path within the volume.
                            readOnly:
                              description: Mount it read-only.
                              type: boolean
                          required:
                          - name
                          - mountPath
                          type: object
                        maxItems: 32
                        type: array
                    type: object
                    x-kubernetes-validations:
                    - message: labels under tollscan.dev/ are reserved
                      rule: '!has(self.labels) || self.labels.all(key, !key.startsWith(''tollscan.dev/''))'
                    - message: each volumeMount must name one of volumes
                      rule: '!has(self.volumeMounts) || self.volumeMounts.all(mount, has(self.volumes) && self.volumes.exists(volume,
                        volume.name == mount.name))'
                    description: Settings of the gateway's and the server's pods, on top of scan.pod.
                type: object
                x-kubernetes-validations:
                - message: 'list at least one of callers, or else set anonymous: true'
                  rule: (has(self.callers) && self.callers.size() > 0) != (has(self.anonymous) && self.anonymous)
                description: Also run the server, behind a gateway.
            type: object
            x-kubernetes-validations:
            - message: set exactly one of image, npm, pypi, url, sourceRef
              rule: '[has(self.image), has(self.npm), has(self.pypi), has(self.url), has(self.sourceRef)].filter(given, given).size()
                == 1'
            - message: with sourceRef, that resource gives transport, port, path, command and args
              rule: '!has(self.sourceRef) || !(has(self.transport) || has(self.port) || has(self.path) || (has(self.command)
                && self.command.size() > 0) || (has(self.args) && self.args.size() > 0))'
            - message: a url starts no process, so it takes no command, args, env, envFrom, port or path
              rule: '!has(self.url) || !(has(self.port) || has(self.path) || (has(self.command) && self.command.size() > 0)
                || (has(self.args) && self.args.size() > 0) || (has(self.env) && self.env.size() > 0) || (has(self.envFrom)
                && self.envFrom.size() > 0))'
            - message: transport stdio takes no url or port, and the other transports need one
              rule: '!has(self.transport) || (self.transport == ''stdio'') != (has(self.url) || has(self.port))'
            - message: path needs port
              rule: '!has(self.path) || has(self.port)'
            - message: headers and caBundle need a url or a port
              rule: has(self.url) || has(self.port) || has(self.sourceRef) || !(has(self.caBundle) || (has(self.headers) &&
                self.headers.size() > 0))
            - message: oauth needs a url
              rule: '!has(self.oauth) || has(self.url) || has(self.sourceRef)'
            - message: oauth sets the Authorization header, so headers must not
              rule: '!has(self.oauth) || !has(self.headers) || !self.headers.exists(header, header.name.matches(''(?i)^authorization$''))'
            - message: scan.network None works only with an image; npm, pypi and url need Open
              rule: has(self.image) || has(self.sourceRef) || !has(self.scan) || !has(self.scan.network) || self.scan.network
                != 'None'
            - message: gateway serves only MCP, and not transport a2a
              rule: '!has(self.gateway) || !has(self.transport) || self.transport != ''a2a'''
            description: What to scan, and what to make of the result.
          status:
            properties:
              observedGeneration:
                description: The generation that this status describes; -1 before the first.
                type: integer
              conditions:
                description: Ready, Reconciling and Stalled follow kstatus. Only Ready and Drifted are ever False.
                items:
                  properties:
                    type:
                      description: Ready, Reconciling, Stalled, Drifted, RescanFailed, ReconcileFailed, Expiring or UnusedSettings.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: The cause, as one word.
                      type: string
                    message:
                      description: The cause, and what to do.
                      type: string
                    observedGeneration:
                      description: The generation that it describes.
                      type: integer
                    lastTransitionTime:
                      description: When status last changed.
                      format: date-time
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - observedGeneration
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              verdict:
                enum:
                - PASS
                - DEGRADED
                - FAIL
                type: string
                description: For people. Programs should verify the attestation instead.
              overallRisk:
                enum:
                - safe
                - read
                - write
                - destructive
                - dangerous
                type: string
                description: The worst rating of any tool.
              toolCount:
                type: integer
                description: How many tools, or skills, the server declares.
              summary:
                properties:
                  safe:
                    description: Tools that touch nothing.
                    type: integer
                  read:
                    description: Tools that only read.
                    type: integer
                  write:
                    description: Tools that change something, or give no evidence either way.
                    type: integer
                  destructive:
                    description: Tools that can delete or overwrite.
                    type: integer
                  dangerous:
                    description: Tools that run code or commands of the caller's choice.
                    type: integer
                required:
                - safe
                - read
                - write
                - destructive
                - dangerous
                type: object
                description: Tools by risk.
              counts:
                properties:
                  allowed:
                    description: Tools that run without asking.
                    type: integer
                  smart:
                    description: Tools whose calls are judged by their arguments.
                    type: integer
                  prompted:
                    description: Tools that need a person's approval for each call.
                    type: integer
                  denied:
                    description: Tools that never run, the held ones included.
                    type: integer
                  held:
                    description: Tools that are denied until their change is approved.
                    type: integer
                  waived:
                    description: Findings that a waiver covers.
                    type: integer
                  loosened:
                    description: Tools that spec.policy treats more mildly than the default policy would.
                    type: integer
                required:
                - allowed
                - smart
                - prompted
                - denied
                - held
                - waived
                - loosened
                type: object
                description: What the policy does with the tools, and what is waived.
              findings:
                description: The worst findings. `tollscan report` lists them all.
                items:
                  properties:
                    id:
                      description: What a waiver names.
                      type: string
                    checkId:
                      description: The check that found it.
                      type: string
                    severity:
                      enum:
                      - info
                      - low
                      - medium
                      - high
                      - critical
                      type: string
                      description: High and critical fail the verdict unless waived.
                    place:
                      description: Where in the surface.
                      type: string
                    message:
                      description: What was found.
                      type: string
                    waived:
                      description: A waiver covers it.
                      type: boolean
                  required:
                  - id
                  - checkId
                  - severity
                  - place
                  - message
                  type: object
                type: array
              findingsTotal:
                type: integer
                description: How many findings there are.
              surfaceDigest:
                type: string
                description: SHA-256 of the declared surface.
              fingerprint:
                type: string
                description: Identity of the surface, for spec.approvedFingerprint.
              baselineFingerprint:
                type: string
                description: The last accepted surface, against which drift is found.
              attestation:
                properties:
                  payloadType:
                    description: application/vnd.in-toto+json.
                    type: string
                  payload:
                    description: The in-toto statement, in base64.
                    type: string
                  signatures:
                    description: Signatures over the type and payload.
                    items:
                      properties:
                        keyid:
                          description: Hex SHA-256 of the raw public key.
                          type: string
                        sig:
                          description: Ed25519 signature, in base64.
                          type: string
                      required:
                      - keyid
                      - sig
                      type: object
                    type: array
                required:
                - payloadType
                - payload
                - signatures
                type: object
                description: The signed static-scan-verdict, a DSSE envelope.
              lastScanTime:
                format: date-time
                type: string
                description: When the last successful scan ended.
              nextScanTime:
                format: date-time
                type: string
                description: When the next scan, or retry, is due.
              expiresAt:
                format: date-time
                type: string
                description: validFor after the scan, or the first waiver's expiry.
              resolvedImage:
                type: string
                description: The scanned image, by digest.
              resolvedVersion:
                type: string
                description: The scanned version of an npm or PyPI package.
              policy:
                properties:
                  configMapName:
                    description: The ConfigMap that gateways mount.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  digest:
                    description: SHA-256 of the RFC 8785 form of its data.
                    type: string
                  rolloutPending:
                    description: The policy changed, and opted-in gateways are yet to be rolled.
                    type: boolean
                required:
                - configMapName
                - digest
                type: object
                description: The published policy.
              gateway:
                properties:
                  url:
                    description: Where clients connect, by Streamable HTTP.
                    type: string
                  ready:
                    description: The gateway and the server run, and the policy lets the server be used.
                    type: boolean
                  source:
                    type: string
                    description: What is served. It is the old one until an upgrade is accepted.
                required:
                - url
                - ready
                type: object
                description: The endpoint, with spec.gateway.
              clusterPolicies:
                description: The ClusterMcpPolicies that select this McpServer.
                items:
                  properties:
                    name:
                      description: The ClusterMcpPolicy.
                      type: string
                    mode:
                      description: In Audit mode, the overrides are only what it would change.
                      enum:
                      - Enforce
                      - Audit
                      type: string
                    overrides:
                      description: Each of its rules that changes something here.
                      items:
                        properties:
                          rule:
                            description: The field of the ClusterMcpPolicy.
                            type: string
                          message:
                            description: What it changes.
                            type: string
                        required:
                        - rule
                        - message
                        type: object
                      type: array
                  required:
                  - name
                  - mode
                  type: object
                type: array
              lastFailure:
                properties:
                  attempt:
                    description: Digest of what was tried. Editing the spec or asking for a rescan changes it.
                    type: string
                  count:
                    description: Failures in a row.
                    type: integer
                  time:
                    description: When the last one ended.
                    format: date-time
                    type: string
                  reason:
                    description: The cause, as one word.
                    type: string
                  message:
                    description: The cause, and what to do.
                    type: string
                required:
                - attempt
                - count
                - time
                - reason
                - message
                type: object
                description: The last failed scan, until one succeeds.
            required:
            - observedGeneration
            type: object
            description: The last scan's result.
            default:
              observedGeneration: -1
