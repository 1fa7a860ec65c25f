#!/usr/bin/env bash
# Runs go mod tidy on the modules named, or on all of them.
#
# Kubernetes requires its staging modules at v0.0.0, so tidy needs them replaced, while go install
# refuses a go.mod with replace lines. Such a module is therefore tidied as a copy that has them, and
# gets that copy back with each replacement turned into a requirement.
set -euo pipefail
cd "$(dirname "$0")/.."
export GOWORK=off
source scripts/staging.sh

tidy_with_staging() (
  cd "$1"
  copy=$(mktemp -d)
  trap 'rm -rf "$copy"' EXIT
  cp go.mod go.sum "$copy"
  modules=$(staging_modules .)
  for module in $modules; do
    go mod edit -replace "${module%@*}=$module" "$copy/go.mod"
  done
  go mod tidy -modfile "$copy/go.mod"
  for module in $modules; do
    go mod edit -dropreplace "${module%@*}" "$copy/go.mod"
    if grep -qF "${module%@*} v" "$copy/go.mod"; then
      go mod edit -require "$module" "$copy/go.mod"
    fi
  done
  cp "$copy/go.mod" "$copy/go.sum" .
)

(($#)) || set -- . sandbox bench
for dir; do
  if [[ ! -f $dir/go.mod ]]; then
    continue
  elif grep -qF 'k8s.io/kubernetes v' "$dir/go.mod"; then
    tidy_with_staging "$dir"
  else
    go -C "$dir" mod tidy
  fi
done
