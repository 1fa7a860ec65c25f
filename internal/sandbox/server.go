package sandbox

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Options say which sandbox to start. The zero value is a throwaway one of the newest Kubernetes.
type Options struct {
	// Binary defaults to what Find returns.
	Binary, KubeVersion, DataDir string
	// Offline is for planning: no controllers, no webhooks and no outgoing connection. Seed needs it.
	Offline bool
}

// Server is a sandbox that is ready. It ends with this process at the latest.
type Server struct {
	// Config is the administrator's, with no rate limit.
	Config *rest.Config
	// Kubeconfig is the path of a file that lasts as long as the server.
	Kubeconfig string

	child *child
}

// Start returns once the sandbox is ready. ctx bounds the start only.
func Start(ctx context.Context, options Options) (*Server, error) {
	cmd, err := options.command()
	if err != nil {
		return nil, err
	}
	stdout, childStdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdout.Close()
	var stderr strings.Builder
	cmd.Stdout, cmd.Stderr = childStdout, &stderr
	process, err := spawn(cmd)
	childStdout.Close()
	if err != nil {
		return nil, err
	}

	// The sandbox prints the path of its kubeconfig once it is ready.
	keep := context.AfterFunc(ctx, process.stop)
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if !keep() {
		process.stop()
		return nil, context.Cause(ctx)
	}
	if err != nil {
		process.stop()
		return nil, process.exitError(stderr.String())
	}
	server := &Server{Kubeconfig: strings.TrimSuffix(line, "\n"), child: process}
	if server.Config, err = LoadConfig(server.Kubeconfig); err != nil {
		process.stop()
		return nil, fmt.Errorf("%s gave no usable kubeconfig: %w", cmd.Path, err)
	}
	return server, nil
}

func (o Options) command() (*exec.Cmd, error) {
	if o.Binary == "" {
		var err error
		if o.Binary, err = Find(); err != nil {
			return nil, err
		}
	}
	cmd := exec.Command(o.Binary, "--kube-version="+o.KubeVersion, "--data-dir="+o.DataDir, fmt.Sprint("--offline=", o.Offline))
	detach(cmd)
	return cmd, nil
}

// LoadConfig reads exactly this kubeconfig, and lifts the client's rate limit.
func LoadConfig(kubeconfig string) (*rest.Config, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	return config, nil
}

// Stop ends the sandbox and waits until it has removed its temporary files. It may be called again.
func (s *Server) Stop() { s.child.stop() }

// Kill ends the sandbox as a crash would, then removes the temporary files for it.
func (s *Server) Kill() {
	s.child.kill()
	if scratch := filepath.Dir(s.Kubeconfig); strings.HasPrefix(filepath.Base(scratch), program+"-") {
		_ = os.RemoveAll(scratch)
	}
}
