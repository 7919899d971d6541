#!/bin/bash
# Runs CTest, and fails also if a test was skipped or disabled, which CTest counts as a success.
#
#   hack/run-tests.sh BUILD_DIR [CTEST_OPTION]...
set -euo pipefail

build=$(realpath "$1")
readonly build report=$build/test-results.xml
rm -f "$report"

# End-to-end tests mostly wait, so more of them run at once than a small machine has cores.
ctest --test-dir "$build" --parallel 4 --output-on-failure --no-tests=error \
  --output-junit "$report" "${@:2}"

# An option such as --show-only runs nothing and writes no report.
[[ -f $report ]] || exit 0
not_run=$(sed -En 's/.*<testcase name="([^"]*)".* status="(notrun|disabled)".*/  \1/p' "$report")
if [[ -n $not_run ]]; then
  printf 'No test may be skipped or disabled, but these were:\n%s\n' "$not_run" >&2
  exit 1
fi
