package cli

import (
	"testing"

	"github.com/belay-k8s/belay/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }
