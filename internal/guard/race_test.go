package guard

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// With a finalizer the object outlasts its delete, so a late label still finds something to write to.
func TestLabellingRacesDeleting(t *testing.T) {
	guarded(t)
	for name, finalizers := range map[string]string{"plain": "[]", "with a finalizer": "[example.com/hold]"} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			ns := c.namespace()
			var labelWon, deleteWon int
			// The loser of a race gets more of a head start in the next, which keeps them close on any machine.
			var labelLead time.Duration
			for i := range 200 {
				o := c.create("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: %s, finalizers: %s}}",
					ns.GetName(), fmt.Sprint("race-", i), finalizers)
				labelErr, deleteErr := race(o, labelLead)
				switch intact := o.intact(t); {
				case labelErr == nil && apierrors.IsForbidden(deleteErr) && intact:
					labelWon++
					labelLead -= 200 * time.Microsecond
				case deleteErr == nil && (apierrors.IsNotFound(labelErr) || apierrors.IsForbidden(labelErr)) && !intact:
					deleteWon++
					labelLead += 200 * time.Microsecond
				default:
					t.Fatalf("race %d: labelling: %v; deleting: %v; object intact: %t", i, labelErr, deleteErr, intact)
				}
			}
			t.Logf("the label won %d races and the delete %d", labelWon, deleteWon)
			if labelWon == 0 || deleteWon == 0 {
				t.Error("one side always won, so nothing raced")
			}
		})
	}
}

func race(o object, labelLead time.Duration) (labelErr, deleteErr error) {
	var both sync.WaitGroup
	both.Go(func() {
		time.Sleep(-labelLead)
		labelErr = o.protect()
	})
	both.Go(func() {
		time.Sleep(labelLead)
		deleteErr = o.delete()
	})
	both.Wait()
	return labelErr, deleteErr
}

func TestLabelJustAfterTheNamespaceWasChecked(t *testing.T) {
	c := newCluster(t)
	ns := c.namespace()
	late := c.configMap(ns, "late")
	config := c.asGuard()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			response, err := next.RoundTrip(r)
			if strings.HasSuffix(r.URL.Path, "/configmaps") {
				if err := late.protect(); err != nil {
					t.Error(err)
				}
			}
			return response, err
		})
	})
	g := startGuard(t, config)
	c.register(g)

	check(t, ns.delete())
	eventually(t, "the namespace controller tries", func() bool { return g.log.find(t, "name", "late") != nil })
	if !late.intact(t) {
		t.Error("the protected object went")
	}
}
