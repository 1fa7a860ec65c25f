#!/usr/bin/env bash
# Writes a go.work, which git ignores, so that an editor can load the root and sandbox modules together.
# It replaces the staging modules that Kubernetes requires at v0.0.0, as go list -m all needs.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/staging.sh

modules=$(GOWORK=off staging_modules sandbox)
[[ -f go.work ]] || GOWORK='' go work init
export GOWORK=$PWD/go.work
for module in $modules; do
  go work edit -replace "${module%@*}@v0.0.0=$module"
done
for dir in . sandbox bench; do
  [[ ! -f $dir/go.mod ]] || go work edit -use "$dir"
done
