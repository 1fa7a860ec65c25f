# shellcheck shell=bash

# staging_modules DIR prints MODULE@VERSION for each staging module of the Kubernetes that DIR/go.mod requires.
staging_modules() {
  local version kubernetes
  version=$(sed -n 's|.*k8s.io/kubernetes \(v[^ ]*\).*|\1|p' "$1/go.mod")
  kubernetes=$(go -C "$1" list -m -f '{{.GoMod}}' "k8s.io/kubernetes@$version")
  sed -n "s|.*=> \./staging/src/\(.*\)|\1@v0${version#v1}|p" "$kubernetes"
}
