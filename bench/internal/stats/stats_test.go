package stats

import "testing"

func TestSummarize(t *testing.T) {
	for name, c := range map[string]struct {
		samples []Sample
		want    Summary
	}{
		"one": {
			[]Sample{{2, 7, 30}},
			Summary{Seconds: 2, Requests: 7, Fastest: 2, Slowest: 2, Megabytes: 30},
		},
		"an outlier moves no median": {
			[]Sample{{90, 5, 10}, {1, 500, 80}, {2, 6, 20}},
			Summary{Seconds: 2, Requests: 6, Fastest: 1, Slowest: 90, Megabytes: 80},
		},
		"an even number": {
			[]Sample{{4, 8, 1}, {1, 8, 1}, {9, 8, 1}, {2, 8, 1}},
			Summary{Seconds: 3, Requests: 8, Fastest: 1, Slowest: 9, Megabytes: 1},
		},
	} {
		if got := Summarize(c.samples); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestSpeedupIsAgainstTheFasterPeer(t *testing.T) {
	for _, peers := range [][]Summary{{{Seconds: 3}, {Seconds: 25}}, {{Seconds: 25}, {Seconds: 3}}} {
		if got := (Summary{Seconds: 0.5}).Speedup(peers); got != 6 {
			t.Errorf("against %v: got %v, want 6", peers, got)
		}
	}
}
