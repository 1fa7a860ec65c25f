// Package faults holds the tests of belay's writing side: seeded runs of the real command through a
// proxy that injects faults, and tests of single mechanisms. It has no code of its own.
//
//	BELAY_FAULT_SEEDS=1000 go test ./internal/faults -run TestSeeds -timeout 1h -v
//	BELAY_FAULT_SEED=17 go test ./internal/faults -run TestSeeds -v
package faults
