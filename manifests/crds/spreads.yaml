apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: spreads.ballast.dev
spec:
  group: ballast.dev
  scope: Namespaced
  names: {kind: Spread, plural: spreads, singular: spread, categories: [ballast]}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
      scale:
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
        labelSelectorPath: .status.selector
    additionalPrinterColumns:
    - {name: Replicas, type: integer, jsonPath: .spec.replicas}
    - {name: Ready, type: integer, jsonPath: .status.readyReplicas}
    - {name: Division, type: string, jsonPath: .spec.division}
    - {name: Shares, type: string, jsonPath: .status.summary}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    - name: Members
      type: string
      priority: 1
      jsonPath: .status.conditions[?(@.type=="MembersReachable")].reason
    - name: Placed
      type: string
      priority: 1
      jsonPath: .status.conditions[?(@.type=="Placed")].reason
    schema:
      openAPIV3Schema:
        description: Divides one replica count over workloads in several zones, pools or clusters.
        type: object
        required: [spec]
        properties:
          apiVersion: {type: string}
          kind: {type: string}
          metadata: {type: object}
          spec:
            type: object
            required: [replicas, selector, members]
            x-kubernetes-validations:
            - rule: '!has(self.minGroups) || !has(self.maxGroups) || self.minGroups <= self.maxGroups'
              message: maxGroups must be at least minGroups
            properties:
              replicas:
                description: The total. It has no default, so that leaving it out cannot shrink the members.
                type: integer
                format: int32
                minimum: 0
              selector:
                description: Selects the pods of all members, for the scale subresource.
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
              division:
                type: string
                default: Even
                enum: [Even, StaticWeight, DynamicWeight, Aggregated, Duplicated]
              minGroups:
                description: The minimum number of groups to use. By default, as many as maxGroups allows.
                type: integer
                format: int32
                minimum: 1
              maxGroups:
                description: The maximum number of groups to use. By default, all.
                type: integer
                format: int32
                minimum: 1
              members:
                type: array
                minItems: 1
                maxItems: 1000
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items:
                  type: object
                  required: [name, group, targetRef]
                  properties:
                    name: &name {type: string, minLength: 1, maxLength: 253}
                    group: *name
                    weight:
                      description: For StaticWeight. By default, 1.
                      type: integer
                      format: int32
                      minimum: 0
                    cluster:
                      description: A context in the controller's --member-kubeconfig. By default, this cluster.
                      type: string
                      maxLength: 512
                    targetRef:
                      description: A workload in the Spread's own namespace.
                      type: object
                      required: [apiVersion, kind, name]
                      properties: {apiVersion: *name, kind: *name, name: *name}
          status:
            type: object
            properties:
              observedGeneration: {type: integer, format: int64}
              replicas: {type: integer, format: int32}
              readyReplicas: {type: integer, format: int32}
              selector: {type: string}
              summary: {type: string}
              groups:
                type: array
                items:
                  type: object
                  properties:
                    name: {type: string}
                    score: {type: integer, format: int64}
                    room: {type: integer, format: int64}
                    share: {type: integer, format: int64}
                    selected: {type: boolean}
              members:
                type: array
                items:
                  type: object
                  properties:
                    name: {type: string}
                    share: {type: integer, format: int32}
                    replicas: {type: integer, format: int32}
                    ready: {type: integer, format: int32}
                    reachable: {type: boolean}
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
