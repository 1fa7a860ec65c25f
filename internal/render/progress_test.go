package render

import (
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b strings.Builder
		p := NewProgress(&b, 40)
		p.Clear()
		p.Update("Reading", 0, 0, "")
		p.Update("Planning", 0, 4, "Service shop/web")
		p.Update("Planning", 1, 4, "skipped")
		p.Update("Planning", 2, 4, "slow")
		time.Sleep(time.Second)
		p.Update("Planning", 3, 4, "")
		p.Update("Planning", 4, 4, "cleared")
		p.Clear()
		time.Sleep(time.Second)

		want := []string{
			"",
			"Reading",
			"Planning [                ] 0/4 Servic…",
			"Planning [========        ] 2/4 slow",
			"Planning [============    ] 3/4",
			"",
		}
		if diff := cmp.Diff(want, strings.Split(b.String(), eraseLine)); diff != "" {
			t.Error(diff)
		}
	})
}

func TestProgressFromManyGoroutines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b strings.Builder
		p := NewProgress(&b, 0)
		var group sync.WaitGroup
		for i := range 100 {
			group.Go(func() { p.Update("Writing", i, 100, "") })
		}
		group.Wait()
		p.Clear()
		if got := b.String(); strings.Count(got, "Writing") != 1 || !strings.HasSuffix(got, eraseLine) {
			t.Errorf("want one line, erased; got %q", got)
		}
	})
}
