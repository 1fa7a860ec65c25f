// Package proof holds belay to its promises, through the public API and against a real API server.
//
// The properties run a few sequences from a fixed seed. For more, or for others:
//
//	go test ./internal/proof -run Sequences -rapid.checks 300 -rapid.seed 0
//
// The count is for each kind, and seed 0 picks one at random. RAPID_CHECKS and RAPID_SEED do the same.
package proof

import (
	"flag"
	"os"
	"testing"

	"github.com/belay-k8s/belay/internal/testenv"
)

func TestMain(m *testing.M) {
	for _, d := range []struct{ flag, variable, value string }{{"rapid.checks", "RAPID_CHECKS", "20"}, {"rapid.seed", "RAPID_SEED", "1"}} {
		if os.Getenv(d.variable) == "" {
			if err := flag.Set(d.flag, d.value); err != nil {
				panic(err)
			}
		}
	}
	testenv.Main(m)
}
