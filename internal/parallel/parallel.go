// Package parallel runs a function over a slice with bounded concurrency.
package parallel

import (
	"sync"
	"sync/atomic"
)

// Each calls do for every item, starting them in order and at most limit at once, and waits for all.
func Each[T any](limit int, items []T, do func(T)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(max(limit, 1), len(items)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(items)); i = next.Add(1) - 1 {
				do(items[i])
			}
		})
	}
	workers.Wait()
}
