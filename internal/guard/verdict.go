package guard

import (
	"fmt"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/belay-k8s/belay/internal/kinds"
)

// outcome is a verdict in one word, as logs and metrics give it.
type outcome string

const (
	allowed   outcome = "allowed"
	denied    outcome = "denied"
	unchecked outcome = "unchecked" // denied, because the guard could not find out
)

// maxNamed is how many of a Namespace's or CRD's protected objects a message names.
const maxNamed = 5

type verdict struct {
	outcome outcome
	target  ref
	message string
	retry   bool
}

func allow(target ref) verdict {
	return verdict{outcome: allowed, target: target}
}

func isProtected(target ref) verdict {
	return verdict{outcome: denied, target: target, message: fmt.Sprintf(
		"%s is protected by the label %s=true. To lift the protection: %s", target, kinds.ProtectLabel, target.liftCommand())}
}

// holdsProtected refuses to delete a Namespace or CRD. complete says that held is all there is.
func holdsProtected(target ref, held []ref, complete bool) verdict {
	var names []string
	for _, object := range held[:min(len(held), maxNamed)] {
		names = append(names, object.String())
	}
	list := strings.Join(names, ", ")
	if len(held) > maxNamed {
		list += fmt.Sprintf(" and %d more", len(held)-maxNamed)
	}
	if !complete {
		list += " (and perhaps others: not everything could be listed)"
	}
	lift := "To lift the protection"
	if len(held) > 1 {
		lift += ", remove it from each, as in"
	}
	return verdict{outcome: denied, target: target, message: fmt.Sprintf(
		"%s holds %s, protected by the label %s=true. %s: %s", target, list, kinds.ProtectLabel, lift, held[0].liftCommand())}
}

func tooLate(target ref) verdict {
	return verdict{outcome: denied, target: target, message: fmt.Sprintf(
		"%s is already being deleted, and the label %s=true cannot stop that. Save a copy while it is still there.",
		target, kinds.ProtectLabel)}
}

func cannotCheck(target ref, cause error) verdict {
	return verdict{outcome: unchecked, target: target, message: fmt.Sprintf(
		"cannot check %s for the label %s=true, so it stays. Try again once this is fixed: %v", target, kinds.ProtectLabel, cause)}
}

// retryable makes the denial a 429, the one answer to an eviction after which a drain tries again.
func (v verdict) retryable() verdict {
	v.retry = true
	return v
}

func (v verdict) response() admission.Response {
	if v.outcome == allowed {
		return admission.Allowed("")
	}
	response := admission.Denied(v.message)
	if v.retry {
		response.Result.Code = http.StatusTooManyRequests
		response.Result.Reason = metav1.StatusReasonTooManyRequests
	}
	return response
}
