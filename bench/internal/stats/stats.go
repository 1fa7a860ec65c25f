// Package stats sums up repeated measurements.
package stats

import "slices"

// Sample is the cost of one run of a program.
type Sample struct {
	Seconds   float64
	Requests  float64
	Megabytes float64
}

// Summary is the cost of a program over several runs.
type Summary struct {
	// Seconds and Requests are medians.
	Seconds, Requests float64
	// Fastest and Slowest are the extremes of the seconds.
	Fastest, Slowest float64
	// Megabytes is the highest peak of any run.
	Megabytes float64
}

// Summarize needs at least one sample.
func Summarize(samples []Sample) Summary {
	var seconds, requests, megabytes []float64
	for _, s := range samples {
		seconds = append(seconds, s.Seconds)
		requests = append(requests, s.Requests)
		megabytes = append(megabytes, s.Megabytes)
	}
	return Summary{
		Seconds:   median(seconds),
		Requests:  median(requests),
		Fastest:   slices.Min(seconds),
		Slowest:   slices.Max(seconds),
		Megabytes: slices.Max(megabytes),
	}
}

// Speedup is how many times faster s is than the fastest of the peers, of which there must be one.
func (s Summary) Speedup(peers []Summary) float64 {
	best := peers[0].Seconds
	for _, peer := range peers {
		best = min(best, peer.Seconds)
	}
	return best / s.Seconds
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
