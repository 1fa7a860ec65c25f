package edit

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/secret"
	"github.com/belay-k8s/belay/plan"
)

// Request is a user's version of an opened object.
type Request struct {
	Kind Kind
	Base Base
	Text string
	// KeepMine holds the resolved conflicts by ID.
	KeepMine    map[string]bool
	ShowSecrets bool
}

// Outcome is what came of a request. An outcome with an error among its problems wrote nothing.
type Outcome struct {
	State     plan.State
	Object    plan.Object
	Conflicts []Conflict
}

// Preview merges the text with the newest object, and dry-runs the result.
func Preview(ctx context.Context, r *cluster.Reader, request Request) (Outcome, error) {
	s := &session{Request: request, reader: r, send: r.DryRun, checkedBy: plan.ByCluster}
	if !cluster.HonoursDryRun(request.Kind.Resource, request.Kind.Schema) {
		s.checkedBy = plan.BySchema
		s.send = func(_ context.Context, q cluster.Request) (cluster.Reply, error) {
			return cluster.Reply{Object: q.Content}, nil
		}
	}
	outcome, err := s.run(ctx)
	outcome.State = plan.NotStarted
	return outcome, err
}

// Save merges the text with the newest object, and writes the result on condition that it is still the newest.
func Save(ctx context.Context, c *cluster.Cluster, request Request) (Outcome, error) {
	// A write that has begun is finished, so that an interrupt does not leave its outcome unknown.
	write := func(ctx context.Context, q cluster.Request) (cluster.Reply, error) {
		if err := ctx.Err(); err != nil {
			return cluster.Reply{}, err
		}
		return c.Write(context.WithoutCancel(ctx), q)
	}
	return (&session{Request: request, reader: c.Reader, send: write, checkedBy: plan.ByCluster}).run(ctx)
}

// session is one preview or save. The two differ in send alone.
type session struct {
	Request
	reader    *cluster.Reader
	send      func(context.Context, cluster.Request) (cluster.Reply, error)
	checkedBy plan.CheckedBy

	ref          plan.Ref
	opened, mine reading
	live         object.Object // as last read
}

func (s *session) run(ctx context.Context) (Outcome, error) {
	s.ref = object.RefOf(s.Base.Content)
	s.opened, s.mine = read(s.Kind, s.ref, s.Base.Text()), read(s.Kind, s.ref, s.Text)
	s.mine.excuse(s.opened)
	s.mine.refusePlaceholders(s.Base)
	outcome, err := s.race(ctx)
	if !secret.Is(s.ref) {
		return outcome, err
	}
	versions := []object.Object{s.Base.Content, s.mine.content, s.live}
	outcome.Object = secret.MaskObject(outcome.Object, versions...)
	for _, p := range outcome.Object.Problems {
		if p.Source != nil {
			p.Source.Text = ""
		}
	}
	if err != nil && ctx.Err() == nil {
		err = errors.New(secret.Scrub(err.Error(), versions...))
	}
	return outcome, err
}

// race tries until no other writer comes between its read and its write.
func (s *session) race(ctx context.Context) (Outcome, error) {
	const tries, longestPause = 100, 4 * time.Second
	switch {
	case s.object(plan.BySchema).Blocked():
		return s.refused(plan.BySchema), nil
	case s.mine.doc == nil || object.Equal(s.mine.content, s.opened.content):
		return Outcome{State: plan.Unchanged, Object: s.object(plan.ByComparison)}, nil
	}
	for try := 1; ; try++ {
		start := time.Now()
		outcome, err := s.attempt(ctx)
		var moved *cluster.MovedError
		if outcome.State == plan.Unknown || !errors.As(err, &moved) {
			return outcome, err
		}
		if try == tries {
			return outcome, fmt.Errorf("other writers changed %s first, %d times in a row; try again later", s.ref, tries)
		}
		// Writers collide when their tries overlap, so the pause is measured in tries.
		pause := min((time.Since(start)+time.Millisecond)<<min(try+1, 8), longestPause)
		if err := cluster.Sleep(ctx, rand.N(pause)); err != nil {
			return outcome, err
		}
	}
}

func (s *session) attempt(ctx context.Context) (Outcome, error) {
	live, err := s.reader.Get(ctx, s.Kind.Resource, s.ref.Namespace, s.ref.Name)
	switch {
	case err != nil:
		return s.refused(plan.BySchema), fmt.Errorf("reading %s: %w", s.ref, err)
	case live == nil:
		return s.gone("was deleted after it was opened.", "An edit never creates an object. To bring it back, pass the text to belay apply."), nil
	case digest(live) != s.Base.Identity:
		return s.gone("was deleted and created again after it was opened.", "Open the new object, and make the change there."), nil
	}
	s.live = live
	merged, conflicts, problems := s.merge(live)
	if len(conflicts) > 0 {
		outcome := s.refused(plan.BySchema, problems...)
		outcome.Conflicts = conflicts
		return outcome, nil
	}
	if object.Equal(merged, s.Kind.Content(live)) {
		return Outcome{State: plan.Unchanged, Object: s.object(plan.ByComparison)}, nil
	}
	reply, err := s.send(ctx, cluster.Request{Verb: cluster.Update, Resource: s.Kind.Resource, Live: live, Content: merged, Manager: Manager})
	switch {
	case err == nil:
		return s.written(merged, reply), nil
	case errors.Is(err, cluster.ErrLost):
		return s.findOut(ctx, merged, err)
	case cluster.Code(err) != 0:
		return s.refused(s.checkedBy, s.objections(err, merged)...), nil
	}
	return s.refused(plan.BySchema), err
}

func (s *session) written(sent object.Object, reply cluster.Reply) Outcome {
	outcome := Outcome{State: plan.Done, Object: s.explain(s.live, sent, reply, s.checkedBy)}
	if outcome.Object.Action == plan.None {
		outcome.State = plan.Unchanged
	}
	return outcome
}

// findOut looks at the object after a write whose answer was lost. It never writes again: had
// the first write happened, a second could bring back what someone else has removed since.
func (s *session) findOut(ctx context.Context, sent object.Object, lost error) (Outcome, error) {
	const patience = 10 * time.Second
	// A request that was given up on may still be under way.
	underWay := ctx.Err() != nil || utilnet.IsTimeout(lost) || apierrors.IsTimeout(lost) || apierrors.IsServerTimeout(lost)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	now, err := s.reader.Get(ctx, s.Kind.Resource, s.ref.Namespace, s.ref.Name)
	switch {
	case err != nil:
	case now == nil && object.Terminating(s.live) && len(object.Finalizers(sent)) == 0:
		return s.written(sent, cluster.Reply{Object: sent}), nil
	case object.UID(now) != object.UID(s.live):
	case object.Version(now) == object.Version(s.live) && !underWay:
		return s.refused(plan.BySchema), fmt.Errorf("%s is as it was: %w", s.ref, lost)
	case s.holds(now, sent):
		return s.written(sent, cluster.Reply{Object: sent}), nil
	}
	return Outcome{State: plan.Unknown, Object: s.object(plan.BySchema)},
		fmt.Errorf("it is unknown whether %s was saved: %w; look at the object before you save again", s.ref, lost)
}

// object returns the plan of doing nothing, with the problems of the text.
func (s *session) object(checkedBy plan.CheckedBy) plan.Object {
	return plan.Object{
		Ref: s.ref, Action: plan.None, CheckedBy: checkedBy,
		Changes: []plan.Change{}, Problems: append([]plan.Problem{}, s.mine.problems...),
	}
}

func (s *session) refused(checkedBy plan.CheckedBy, problems ...plan.Problem) Outcome {
	o := s.object(checkedBy)
	o.Action, o.Problems = plan.Update, slices.Concat(o.Problems, problems)
	return Outcome{State: plan.Failed, Object: o}
}

func (s *session) gone(fault, hint string) Outcome {
	return s.refused(plan.BySchema, plan.Problem{Severity: plan.Error, Code: plan.CodeNotFound, Message: s.ref.String() + " " + fault, Hint: hint})
}
