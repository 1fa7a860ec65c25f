//go:build unix

package sandbox_test

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"k8s.io/client-go/kubernetes"

	"github.com/belay-k8s/belay/internal/sandbox"
	"github.com/belay-k8s/belay/internal/testenv"
)

// With this variable set the test program stands in for `belay sandbox`.
func init() {
	if os.Getenv("BE_BELAY_SANDBOX") == "" {
		return
	}
	if err := sandbox.Run(context.Background(), os.Args[1:], os.Stdout, os.Stderr); err != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

func TestEveryEndLeavesNothing(t *testing.T) {
	self, err := os.Executable()
	must(t, err)
	// The shell stays as the parent, because it has more to do afterwards.
	underShell := func(program string) []string { return []string{"sh", "-c", `"$0" "$@"; exit`, program} }
	for name, test := range map[string]struct {
		command []string
		signal  syscall.Signal
	}{
		"sandbox interrupted":     {[]string{testenv.Binary(t)}, syscall.SIGINT},
		"sandbox's parent killed": {underShell(testenv.Binary(t)), syscall.SIGKILL},
		"belay terminated":        {[]string{self}, syscall.SIGTERM},
		"belay killed":            {[]string{self}, syscall.SIGKILL},
		"belay's parent killed":   {underShell(self), syscall.SIGKILL},
	} {
		t.Run(name, func(t *testing.T) {
			kubeconfig := filepath.Join(t.TempDir(), "new folder", "kubeconfig")
			isEmpty := privateTemp(t)
			cmd := exec.CommandContext(t.Context(), test.command[0], append(test.command[1:], "--write-kubeconfig", kubeconfig)...)
			cmd.Env = append(os.Environ(), "BE_BELAY_SANDBOX=1")
			stdout, err := cmd.StdoutPipe()
			must(t, err)
			must(t, cmd.Start())
			line, err := bufio.NewReader(stdout).ReadString('\n')
			must(t, err)
			wantEqual(t, kubeconfig+"\n", line)
			info, err := os.Stat(kubeconfig)
			must(t, err)
			wantEqual(t, os.FileMode(0o600), info.Mode())
			config, err := sandbox.LoadConfig(kubeconfig)
			must(t, err)
			_, err = kubernetes.NewForConfigOrDie(config).ServerVersion()
			must(t, err)

			must(t, cmd.Process.Signal(test.signal))
			// The pipe closes when the last process that holds it has ended.
			_, err = io.Copy(io.Discard, stdout)
			must(t, err)
			wantEqual(t, test.signal == syscall.SIGKILL, cmd.Wait() != nil)
			wantEqual(t, true, isEmpty())
			_, err = os.Stat(kubeconfig)
			wantEqual(t, true, os.IsNotExist(err))
		})
	}
}

func TestAnotherKubeconfigIsNotOverwritten(t *testing.T) {
	isEmpty := privateTemp(t)
	const theirs = `{apiVersion: v1, kind: Config, clusters: [{name: mine, cluster: {server: "https://127.0.0.1:1"}}]}`
	kubeconfig := filepath.Join(t.TempDir(), "config")
	must(t, os.WriteFile(kubeconfig, []byte(theirs), 0o600))
	var output strings.Builder
	err := sandbox.Run(t.Context(), []string{"--write-kubeconfig", kubeconfig}, io.Discard, &output)
	wantError(t, err, "is not a sandbox's kubeconfig")
	wantEqual(t, "", output.String())
	kept, err := os.ReadFile(kubeconfig)
	must(t, err)
	wantEqual(t, theirs, string(kept))
	wantEqual(t, true, isEmpty())
}
