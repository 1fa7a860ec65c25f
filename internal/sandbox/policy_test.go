package sandbox_test

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/belay-k8s/belay/internal/sandbox"
)

// policy returns an admission policy for a resource, and its binding. Kind is Validating or Mutating.
func policy(kind, resource, spec, bindingSpec string) []string {
	return []string{
		fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: %sAdmissionPolicy, metadata: {name: %[2]s}, spec: {%[3]s,
		  matchConstraints: {resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: [%[2]s]}]}}}`,
			kind, resource, spec),
		fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: %sAdmissionPolicyBinding, metadata: {name: %[2]s},
		  spec: {policyName: %[2]s, %[3]s}}`, kind, resource, bindingSpec),
	}
}

const secret = `{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: default}}`

func TestValidatingPoliciesAreEnforcedOnceSeedReturns(t *testing.T) {
	for _, release := range []string{"1.34", ""} {
		server := start(t, sandbox.Options{Offline: true, KubeVersion: release})
		for round := range 6 {
			message := fmt.Sprint("round ", round)
			manifests := policy("Validating", "secrets", `validations: [{expression: "false", message: `+message+`}]`, "validationActions: [Deny]")
			if round < 3 {
				for _, text := range manifests {
					mustApply(t, server.Config, text)
				}
				manifests = nil
			}
			seed(t, server, manifests...)
			_, err := apply(t, server.Config, secret, metav1.DryRunAll)
			wantError(t, err, message)
		}
	}
}

func TestPolicyParamsAreCurrentOnceSeedReturns(t *testing.T) {
	server := start(t, sandbox.Options{Offline: true})
	// The policy comes before its kind of params exists.
	seed(t, server, policy("Validating", "secrets",
		`paramKind: {apiVersion: example.com/v1, kind: Limit},
		 validations: [{expression: "false", messageExpression: "'the limit is ' + string(params.spec.most)"}]`,
		"validationActions: [Deny], paramRef: {name: a, namespace: default, parameterNotFoundAction: Deny}")...)
	for most := range 4 {
		seed(t, server, crd("Limit", "most"), custom("Limit", fmt.Sprint("most: ", most)))
		_, err := apply(t, server.Config, secret, metav1.DryRunAll)
		wantError(t, err, fmt.Sprint("the limit is ", most))
	}
}

func TestMutatingPoliciesAreEnforcedOnceSeedReturns(t *testing.T) {
	server := start(t, sandbox.Options{Offline: true})
	const label = `reinvocationPolicy: Never, mutations: [{patchType: ApplyConfiguration,
	  applyConfiguration: {expression: "Object{metadata: Object.metadata{labels: {'added': 'yes'}}}"}}]`
	for resource, object := range map[string]string{"secrets": secret, "gizmos": custom("Gizmo", "a: 1")} {
		seed(t, server, append(policy("Mutating", resource, label, ""), crd("Gizmo", "a"))...)
		wantEqual(t, "yes", mustApply(t, server.Config, object, metav1.DryRunAll).GetLabels()["added"])
	}
}
