package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/belay-k8s/belay/internal/object"
)

// Verb is a way to write.
type Verb int

// The verbs.
const (
	Apply  Verb = iota // server-side apply
	Create             // a plain create
	Update             // replace the content, by JSON Patch, which needs no right that Apply does not
	Delete
)

// Request is a write, or its dry run. It is always conditional on Live.
type Request struct {
	Verb     Verb
	Resource Resource
	// Live is the object that the request was worked out against, or nil if there must be none.
	Live object.Object
	// Content is what to apply or store. An Update with none leaves the content as it is.
	Content object.Object
	// ManagedFields, in an Update, takes the place of the live ones.
	ManagedFields []any
	Manager       string
	Force         bool
	Propagation   metav1.DeletionPropagation
	// MayExist makes a Create report AlreadyExists as it is, and not as a MovedError.
	MayExist bool
}

// Reply is the server's answer to a request that it accepted.
type Reply struct {
	// Object is the object as stored. After a Delete it may be a Status instead.
	Object   object.Object
	Warnings []string
}

// MovedError says that the object is no longer as the request found it.
type MovedError struct {
	// Now is the object at present, or nil if it is gone.
	Now object.Object
}

func (e *MovedError) Error() string {
	if e.Now == nil {
		return "the object was deleted meanwhile"
	}
	return "the object was changed meanwhile"
}

// ErrLost marks the error of a write that may have happened all the same.
var ErrLost = errors.New("the server's answer was lost")

// DryRun asks the server what the request would do.
func (r *Reader) DryRun(ctx context.Context, request Request) (Reply, error) {
	return r.send(ctx, request, true)
}

// Write carries out the request. A status update since Live does not stop it;
// any other change does, with a MovedError.
func (c *Cluster) Write(ctx context.Context, request Request) (Reply, error) {
	return c.send(ctx, request, false)
}

func (r *Reader) send(ctx context.Context, request Request, dryRun bool) (reply Reply, err error) {
	const statusRaces = 20
	lost := false
	defer func() {
		if err != nil && lost && !dryRun {
			err = fmt.Errorf("%w: %w", ErrLost, err)
		}
	}()
	namespace, name := request.target()
	for race := 0; ; race++ {
		a, err := r.do(ctx, func() *rest.Request { return r.build(request, dryRun) })
		lost = lost || a.lost
		if err == nil {
			o, err := a.object()
			lost = err != nil
			return Reply{o, a.warnings}, err
		}
		// Where no try was answered, the object itself may show what became of the write.
		refused := request.mayHaveMoved(err, dryRun)
		if !refused && (dryRun || !lost) {
			return Reply{}, err
		}
		now, getErr := r.Get(ctx, request.Resource, namespace, name)
		switch {
		case getErr != nil:
			return Reply{}, fmt.Errorf("%w, and reading it again failed: %w", err, getErr)
		case object.Version(now) == object.Version(request.Live):
			return Reply{}, err
		case race == statusRaces || !onlyStatusDiffers(request.Resource, request.Live, now):
			return Reply{}, &MovedError{now}
		case !refused:
			return Reply{}, err
		}
		request.Live = now
	}
}

func (q Request) target() (namespace, name string) {
	if q.Live != nil {
		return object.Namespace(q.Live), object.Name(q.Live)
	}
	return object.Namespace(q.Content), object.Name(q.Content)
}

// mayHaveMoved reports whether a failed precondition could be behind the error.
// The server checks field ownership before preconditions, so such a conflict counts too:
// in a real write, and where there was to be no object to clash with.
func (q Request) mayHaveMoved(err error, dryRun bool) bool {
	switch Code(err) {
	case http.StatusConflict:
		return !q.MayExist && (!dryRun || q.Live == nil || len(Conflicts(err)) == 0)
	case http.StatusNotFound:
		return q.Live != nil
	}
	return false
}

// Conflicts returns the fields, in the server's spelling, on which an apply clashed with other writers.
func Conflicts(err error) []string {
	var fields []string
	for _, cause := range Causes(err) {
		if cause.Type == metav1.CauseTypeFieldManagerConflict {
			fields = append(fields, cause.Field)
		}
	}
	return fields
}

// Causes returns the details of the server's refusal.
func Causes(err error) []metav1.StatusCause {
	var refusal interface{ Status() metav1.Status }
	if !errors.As(err, &refusal) || refusal.Status().Details == nil {
		return nil
	}
	return refusal.Status().Details.Causes
}

func onlyStatusDiffers(res Resource, a, b object.Object) bool {
	return a != nil && b != nil && object.UID(a) == object.UID(b) && object.Terminating(a) == object.Terminating(b) &&
		object.Equal(res.Content(a), res.Content(b)) &&
		object.Equal(entries(object.ManagedFields(a), false), entries(object.ManagedFields(b), false))
}

// entries returns the managedFields entries that are, or are not, of the status subresource.
func entries(managedFields []any, ofStatus bool) []any {
	var result []any
	for _, entry := range managedFields {
		if (object.Get[string](entry, "subresource") == "status") == ofStatus {
			result = append(result, entry)
		}
	}
	return result
}
