package refusal

import (
	"errors"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/schema"
	"github.com/belay-k8s/belay/plan"
)

func status(code int32, message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Code: code, Message: message}}
}

func invalid(errs ...*field.Error) *apierrors.StatusError {
	return apierrors.NewInvalid(kschema.GroupKind{Kind: "Gadget"}, "a", errs)
}

func TestCodes(t *testing.T) {
	spec := field.NewPath("spec")
	posing := invalid(field.Invalid(spec, 1, "field is immutable"))
	posing.ErrStatus.Message = `admission webhook "a.example.com" denied the request: ` + posing.ErrStatus.Message
	for _, c := range []struct {
		name   string
		err    error
		code   plan.Code
		rights bool
	}{
		{"no right", status(403, `secrets "a" is forbidden: User "b" cannot patch resource "secrets"`), plan.CodeDenied, true},
		{"a quota", status(403, `pods "a" is forbidden: exceeded quota: b`), plan.CodeDenied, false},
		{"a webhook that speaks like validation", posing, plan.CodeDenied, false},
		{"a policy that does", status(422, `a is forbidden: ValidatingAdmissionPolicy 'p' with binding 'b' denied request: x is immutable`), plan.CodeDenied, false},
		{"a webhook that is down", status(500, `Internal error occurred: failed calling webhook "a": EOF`), plan.CodeUnavailable, false},
		{"a namespace on its way out", status(403, `unable to create new content in namespace a because it is being terminated`), plan.CodeTerminating, false},
		{"no namespace", status(404, `namespaces "a" not found`), plan.CodeNotFound, false},
		{"a 500 that no retry cures", status(500, `failed to create typed patch object: .spec.a: field not declared in schema`), plan.CodeInvalid, false},
		{"overload", status(429, "too many requests"), plan.CodeUnavailable, false},
		{"no answer", errors.New("connection refused"), plan.CodeUnavailable, false},
		{"immutable", invalid(field.Invalid(spec, "a", "field is immutable")), plan.CodeImmutable, false},
		{"immutable in a rule's own words", invalid(field.Invalid(spec, "a", "Zone cannot be changed")), plan.CodeImmutable, false},
		{"immutable with no value", invalid(field.Forbidden(spec, "updates to parameters are forbidden.")), plan.CodeImmutable, false},
		{"a choice named immutable", invalid(field.NotSupported(spec, "a", []string{"Immutable"})), plan.CodeInvalid, false},
		{"a value that says immutable", invalid(field.Invalid(spec, "it is immutable", "must be a DNS name")), plan.CodeInvalid, false},
		{"a value that speaks of a webhook", invalid(field.Invalid(spec, `admission webhook "a" denied`, "field is immutable")), plan.CodeImmutable, false},
	} {
		if got := Of(c.err, nil, nil); len(got) != 1 || got[0].Code != c.code || got[0].Rights != c.rights {
			t.Errorf("%s: got %+v", c.name, got)
		}
	}
	if got := Of(nil, nil, nil); got != nil {
		t.Errorf("no error gives %+v", got)
	}
}

func TestPlaces(t *testing.T) {
	s := &schema.Schema{Fields: map[string]*schema.Schema{"env": {Keys: []string{"name"}}, "labels": {Values: &schema.Schema{}}}}
	sent := object.Object{"env": []any{object.Object{"name": "a"}}, "args": []any{"a"}, "labels": object.Object{"a b": "c", "d": "e f"}}
	env, labels := field.NewPath("env"), field.NewPath("labels")
	for want, err := range map[string]*field.Error{
		"env[name=a].value": field.Required(env.Index(0).Child("value"), ""),
		"env[3]":            field.Required(env.Index(3), ""),
		"args[0]":           field.Invalid(field.NewPath("args").Index(0), "a", "bad"),
		`labels["a b"]`:     field.Invalid(labels, "a b", "bad key"),
		"labels.d":          field.Invalid(labels, "e f", "bad value"),
		"":                  field.Invalid(nil, "a", "bad"),
	} {
		if got := Of(invalid(err), s, sent)[0]; got.Path.String() != want || !strings.HasPrefix(got.Message, want) {
			t.Errorf("got %s (%s), want %s", got.Path, got.Message, want)
		}
	}
}

func TestEachCauseOnce(t *testing.T) {
	missing := field.Required(field.NewPath("a"), "")
	got := Of(invalid(missing, missing, field.Invalid(field.NewPath("b"), 1, "field is immutable"),
		field.Invalid(nil, nil, "some validation rules were not checked because the object was invalid")), nil, nil)
	if len(got) != 2 || Count(got, plan.CodeImmutable) != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestLongMessages(t *testing.T) {
	value := strings.Repeat("wörd ", 500)
	err := invalid(field.Invalid(field.NewPath("a"), value, "the reason"))
	if got := Of(err, nil, nil)[0].Message; len(got) > 900 || !strings.HasSuffix(got, "the reason.") {
		t.Errorf("got %s", got)
	}
	if got := Of(err, nil, object.Object{"apiVersion": "v1", "kind": "Secret"})[0].Message; !strings.Contains(got, value) {
		t.Error("a Secret's value is cut, so that no mask will find it")
	}
}
