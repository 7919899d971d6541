#!/bin/bash
# Writes the few plain manifests whose source is the chart. Run it after a change to
# manifests/chart/ or manifests/rbac/; a test fails until then.
#
#   hack/render-manifests.sh [FOLDER]    writes under FOLDER instead of manifests/
set -euo pipefail

manifests=$(cd "$(dirname "$0")/../manifests" && pwd)
readonly manifests out=${1:-$manifests}
PATH=${KUBEBUILDER_ASSETS:+$KUBEBUILDER_ASSETS:}${XDG_CACHE_HOME:-$HOME/.cache}/ballast/bin:$PATH

# render FILE NAMESPACE [HELM_FLAG]...: from the template that has the file's name.
render() {
  local text
  text=$(helm template ballast "$manifests/chart" --namespace "$2" \
    --show-only "templates/${1##*/}" "${@:3}")
  mkdir -p "$(dirname "$out/$1")"
  sed -e '1c# Generated from manifests/chart by hack/render-manifests.sh. Do not edit.' \
    -e '/^# Source: /d' -e '/^$/d' <<<"$text" >"$out/$1"
}

# for_sidecar FILE ROLE...: copies under names of their own, so that removing the sidecar or the
# Deployment leaves the other its rights.
for_sidecar() {
  local role
  mkdir -p "$out/sidecar"
  {
    echo '# Generated from manifests/rbac by hack/render-manifests.sh. Do not edit.'
    for role in "${@:2}"; do
      echo ---
      sed -E '/^(  name:|roleRef:)/s/name: ballast/&-sidecar/' "$manifests/rbac/$role.yaml"
    done
  } >"$out/sidecar/$1"
}

for_sidecar rbac.yaml autoscaling flow-schemas lease native-hpa placement users
for_sidecar rebalancer.yaml rebalancer
render workload.yaml ballast-system
render monitoring/service-monitor.yaml ballast-system --set serviceMonitor.enabled=true
render shadow/rbac.yaml ballast-shadow --set shadow=true
render shadow/workload.yaml ballast-shadow --set shadow=true
