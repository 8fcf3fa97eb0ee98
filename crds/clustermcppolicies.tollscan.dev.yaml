# Generated from operator/tollscan/api by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clustermcppolicies.tollscan.dev
spec:
  group: tollscan.dev
  scope: Cluster
  names:
    kind: ClusterMcpPolicy
    listKind: ClusterMcpPolicyList
    plural: clustermcppolicies
    singular: clustermcppolicy
    shortNames:
    - mcppolicy
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Mode
      type: string
      jsonPath: .status.mode
    - name: Selected
      type: integer
      jsonPath: .status.selected
    - name: Overridden
      type: integer
      jsonPath: .status.overridden
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        type: object
        description: Limits for the McpServers that it selects. It can only tighten their own settings.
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
                description: A tool above this fails the verdict, unless its McpServer denies it. No waiver counts.
              actions:
                properties:
                  safe:
                    enum:
                    - allow
                    - prompt
                    - deny
                    type: string
                    description: For tools that touch nothing, and every higher level.
                  read:
                    enum:
                    - allow
                    - prompt
                    - deny
                    type: string
                    description: For reads, and every higher level.
                  write:
                    enum:
                    - allow
                    - prompt
                    - deny
                    type: string
                    description: For writes, and every higher level.
                  destructive:
                    enum:
                    - allow
                    - prompt
                    - deny
                    type: string
                    description: For deletions, and every higher level.
                  dangerous:
                    enum:
                    - allow
                    - prompt
                    - deny
                    type: string
                    description: For tools that run code, whatever an analyzer says of a call.
                  unknown:
                    enum:
                    - allow
                    - prompt
                    - deny
                    type: string
                    description: For tools that the scan did not see, which may be of any level.
                type: object
                description: The mildest action for each level, also for policy.tools.
              denyTools:
                description: Globs of tool names to deny, in any case.
                items:
                  maxLength: 512
                  pattern: ^\S+$
                  type: string
                maxItems: 256
                type: array
              allowedSources:
                items:
                  maxLength: 512
                  pattern: ^\S+$
                  type: string
                maxItems: 256
                type: array
                description: 'Globs of images, npm:NAME, pypi:NAME and URLs. Any other source is never started. Default: all.'
              requirePinned:
                description: An image must have a digest, and a package an exact version.
                type: boolean
              allowDegraded:
                description: With false, no McpServer may accept a DEGRADED verdict.
                type: boolean
              onDrift:
                enum:
                - Hold
                - Fail
                - Accept
                type: string
                description: 'The mildest onDrift: Accept, then Hold, then Fail.'
              maxValidFor:
                maxLength: 33
                pattern: ^([0-9]{1,6}(\.[0-9]{1,3})?(s|m|h)){1,3}$
                type: string
                description: The longest scan.validFor.
              waivers:
                properties:
                  maxSeverity:
                    enum:
                    - info
                    - low
                    - medium
                    - high
                    - critical
                    type: string
                    description: A waiver of a worse finding does not count.
                  maxDuration:
                    maxLength: 33
                    pattern: ^([0-9]{1,6}(\.[0-9]{1,3})?(s|m|h)){1,3}$
                    type: string
                    description: A waiver counts only while its expires is at most this far ahead.
                type: object
                description: Which waivers count.
              namespaceSelector:
                properties:
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: Labels that must have these values.
                    type: object
                  matchExpressions:
                    description: All of these must hold.
                    items:
                      properties:
                        key:
                          description: The label's key.
                          maxLength: 317
                          type: string
                        operator:
                          description: How its value is tested.
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          type: string
                        values:
                          description: For In and NotIn.
                          items:
                            type: string
                          maxItems: 256
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                      x-kubernetes-validations:
                      - message: In and NotIn need values, and Exists and DoesNotExist take none
                        rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && self.values.size() > 0)
                    maxItems: 32
                    type: array
                type: object
                description: 'Default: all namespaces.'
              serverSelector:
                properties:
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: Labels that must have these values.
                    type: object
                  matchExpressions:
                    description: All of these must hold.
                    items:
                      properties:
                        key:
                          description: The label's key.
                          maxLength: 317
                          type: string
                        operator:
                          description: How its value is tested.
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          type: string
                        values:
                          description: For In and NotIn.
                          items:
                            type: string
                          maxItems: 256
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                      x-kubernetes-validations:
                      - message: In and NotIn need values, and Exists and DoesNotExist take none
                        rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && self.values.size() > 0)
                    maxItems: 32
                    type: array
                type: object
                description: 'By a McpServer''s labels, which its author controls. Default: all.'
              mode:
                description: 'Audit only reports what Enforce would change. Default: Enforce.'
                enum:
                - Enforce
                - Audit
                type: string
            type: object
            x-kubernetes-validations:
            - message: maxValidFor must be at least 10s
              rule: '!has(self.maxValidFor) || duration(self.maxValidFor) >= duration(''10s'')'
            description: Which McpServers, and their limits.
          status:
            properties:
              observedGeneration:
                description: The generation that this status describes; -1 before the first.
                type: integer
              conditions:
                description: Ready once it has been applied to every McpServer.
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
              mode:
                enum:
                - Enforce
                - Audit
                type: string
                description: The mode in which it is applied.
              selected:
                type: integer
                description: How many McpServers it selects.
              overridden:
                type: integer
                description: How many of them it changes, or in Audit mode would change.
            required:
            - observedGeneration
            type: object
            description: What it does to them.
            default:
              observedGeneration: -1
