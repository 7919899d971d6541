apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodeslos.ballast.dev
spec:
  group: ballast.dev
  scope: Cluster
  names: {kind: NodeSLO, plural: nodeslos, singular: nodeslo, categories: [ballast]}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - {name: Selected, type: integer, jsonPath: .status.selectedNodes}
    - {name: Governed, type: integer, jsonPath: .status.governedNodes}
    - {name: Accepted, type: string, jsonPath: '.status.conditions[?(@.type=="Accepted")].status'}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        description: >-
          Rebalancing and memory-eviction thresholds for a node pool. Of several that select a node,
          the one with the most selector terms governs it, then the oldest, then the first by name.
        type: object
        required: [spec]
        properties:
          apiVersion: {type: string}
          kind: {type: string}
          metadata: {type: object}
          spec:
            type: object
            x-kubernetes-validations:
            - rule: has(self.thresholds) == has(self.targetThresholds)
              message: thresholds and targetThresholds must be set together
            - rule: >-
                !has(self.memoryEvictLowerPercent) || (has(self.memoryEvictThresholdPercent) &&
                self.memoryEvictLowerPercent < self.memoryEvictThresholdPercent)
              message: memoryEvictLowerPercent must be under memoryEvictThresholdPercent
            properties:
              nodeSelector:
                description: A label selector. Without it, every node.
                type: object
                properties:
                  matchLabels: {type: object, additionalProperties: {type: string}}
                  matchExpressions:
                    type: array
                    items:
                      type: object
                      required: [key, operator]
                      properties:
                        key: {type: string}
                        operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist]}
                        values: {type: array, items: {type: string}}
              thresholds:
                description: The low thresholds, in percent of allocatable. An omitted resource is ignored.
                type: object
                properties: &thresholds
                  cpu: {type: number, minimum: 0, maximum: 100}
                  memory: {type: number, minimum: 0, maximum: 100}
              targetThresholds:
                description: The high thresholds, for the same resources.
                type: object
                properties: *thresholds
              useDeviationThresholds:
                description: The thresholds are percentage points below and above the pool's mean.
                type: boolean
              memoryEvictThresholdPercent:
                description: Pods are evicted at once from a node that uses this much of its memory.
                type: integer
                minimum: 1
                maximum: 100
              memoryEvictLowerPercent:
                description: Eviction continues until usage is below this. By default, 2 under the threshold.
                type: integer
                minimum: 0
          status:
            type: object
            properties:
              observedGeneration: {type: integer, format: int64}
              selectedNodes: {type: integer}
              governedNodes: {type: integer}
              conditions:
                type: array
                items:
                  type: object
                  required: [type, status]
                  properties:
                    type: {type: string}
                    status: {type: string}
                    reason: {type: string}
                    message: {type: string}
                    lastTransitionTime: {type: string, format: date-time}
