package faults

import (
	"os"
	"testing"

	"github.com/belay-k8s/belay/internal/cli"
	"github.com/belay-k8s/belay/internal/testenv"
)

// asCommand, in the environment, makes the test binary be belay.
const asCommand = "BELAY_FAULT_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		os.Exit(cli.Main(os.Args, os.Stdin, os.Stdout, os.Stderr))
	}
	testenv.Main(m)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
