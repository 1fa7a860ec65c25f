// Package kubeversion knows which Kubernetes is linked in, and which releases it can emulate.
package kubeversion

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/util/compatibility"
	baseversion "k8s.io/component-base/version"
)

// ErrUnsupported marks a release that the server cannot emulate.
var ErrUnsupported = errors.New("cannot emulate Kubernetes")

// Linked returns the version of the Kubernetes module in this program, such as v1.37.2.
// Upstream learns it from linker flags, which go install does not pass.
func Linked() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == "k8s.io/kubernetes" {
				return module.Version
			}
		}
	}
	return "v" + baseversion.DefaultKubeBinaryVersion + ".0"
}

// Supported lists the minor releases that the server can emulate, oldest first.
func Supported() []string {
	var releases []string
	effective := compatibility.DefaultBuildEffectiveVersion()
	for len(effective.Validate()) == 0 {
		release := effective.EmulationVersion()
		releases = append(releases, fmt.Sprintf("%d.%d", release.Major(), release.Minor()))
		effective.SetEmulationVersion(release.SubtractMinor(1))
	}
	slices.Reverse(releases)
	return releases
}

// Resolve turns a version as people and clusters write it (1.34, v1.34.3, v1.34.3-eks-1) into a
// supported minor release. The empty string is the newest.
func Resolve(text string) (string, error) {
	supported := Supported()
	if text == "" {
		return supported[len(supported)-1], nil
	}
	if parsed, err := version.ParseGeneric(text); err == nil {
		if release := fmt.Sprintf("%d.%d", parsed.Major(), parsed.Minor()); slices.Contains(supported, release) {
			return release, nil
		}
	}
	return "", fmt.Errorf("%w %q: --kube-version takes %s", ErrUnsupported, text, strings.Join(supported, ", "))
}
