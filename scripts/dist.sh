#!/usr/bin/env bash
# Builds an archive for each platform into dist/, with checksums and a krew manifest. Run it as make dist.
#
#   VERSION            the release; the default comes from git
#   PLATFORMS          those to build belay for
#   SANDBOX_PLATFORMS  those whose archive gets belay-sandbox too; each compiles Kubernetes anew
#   BASE_URL           where the archives will be published, for the krew manifest
set -euo pipefail
cd "$(dirname "$0")/.."

host=$(go env GOHOSTOS)/$(go env GOHOSTARCH)
version=${VERSION:-$(git describe --tags --match 'v*' 2>/dev/null || echo "v0.0.0-g$(git rev-parse --short HEAD)")}
platforms=${PLATFORMS:-$(printf '%s\n' "$host" linux/amd64 darwin/arm64 windows/amd64 | sort -u)}
sandbox_platforms=${SANDBOX_PLATFORMS:-$host}
base_url=${BASE_URL:-https://github.com/belay-k8s/belay/releases/download/$version}

rm -rf dist
mkdir dist
cat >dist/belay.yaml <<END
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: belay
spec:
  version: $version
  homepage: https://github.com/belay-k8s/belay
  shortDescription: Plan, apply, edit and delete without data loss
  description: |
    Shows what the cluster will store, each change with its cause, and then
    does that or stops. Edits merge with what others changed meanwhile, and
    deletes show what goes with them.
  platforms:
END

for platform in $platforms; do
  export GOOS=${platform%/*} GOARCH=${platform#*/}
  exe=$(go env GOEXE) name=belay_${version}_${GOOS}_$GOARCH
  folder=$PWD/dist/$name
  echo "building $name"
  go build -ldflags "-s -w -X github.com/belay-k8s/belay/internal/cli.release=$version" -o "$folder/" ./cmd/belay
  if [[ " $sandbox_platforms " == *" $platform "* ]]; then
    go -C sandbox build -ldflags '-s -w' -o "$folder/" ./cmd/belay-sandbox
  fi
  cp "$folder/belay$exe" "$folder/kubectl-belay$exe" # krew refuses an archive with links
  cp -R LICENSE README.md CONTRIBUTING.md docs examples "$folder"
  tar -czf "$folder.tar.gz" -C dist "$name"
  rm -r "$folder"
  sum=$(cd dist && if command -v sha256sum >/dev/null; then sha256sum "$name.tar.gz"; else shasum -a 256 "$name.tar.gz"; fi)
  echo "$sum" >>dist/checksums.txt
  cat >>dist/belay.yaml <<END
    - selector: {matchLabels: {os: $GOOS, arch: $GOARCH}}
      uri: $base_url/$name.tar.gz
      sha256: ${sum%% *}
      files: [{from: "$name/belay*", to: .}, {from: $name/LICENSE, to: .}]
      bin: belay$exe
END
done
