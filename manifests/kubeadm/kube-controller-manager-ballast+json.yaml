# Runs ballast in the controller manager's static pod, in place of the stock HPA controller.
# See docs/install-sidecar.md.

# A second --controllers adds to the first, so the cluster's own list stays as it is.
- op: add
  path: /spec/containers/0/command/-
  value: --controllers=-horizontal-pod-autoscaler-controller

# With type File, a missing kubeconfig would keep the controller manager from starting too.
- op: add
  path: /spec/volumes/-
  value:
    name: ballast-kubeconfig
    hostPath: {path: /etc/kubernetes/ballast.conf, type: FileOrCreate}

- op: add
  path: /spec/containers/-
  value:
    name: ballast
    image: ballast:0.1.0  # No image is published: name your own here.
    args:
    - --kubeconfig=/etc/kubernetes/ballast.conf
    - --native-hpa
    - --leader-elect-resource-namespace=ballast-system
    volumeMounts:
    - {name: ballast-kubeconfig, mountPath: /etc/kubernetes/ballast.conf, readOnly: true}
    # No readiness probe: a ballast failure must not mark the controller manager unready.
    livenessProbe:
      httpGet: {host: 127.0.0.1, port: 10290, path: /healthz}
      timeoutSeconds: 5
      failureThreshold: 6
    resources:
      requests: {cpu: 50m, memory: 128Mi}
    securityContext:
      runAsNonRoot: true
      runAsUser: 65532
      runAsGroup: 65532
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: {drop: [ALL]}
    terminationMessagePolicy: FallbackToLogsOnError
