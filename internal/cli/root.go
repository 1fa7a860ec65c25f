// Package cli is the belay command. Each subcommand parses flags, calls the library and renders.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/belay-k8s/belay/internal/render"
)

// Exit statuses. The diff command has kubectl's instead.
const (
	statusFailed     = 1
	statusChanges    = 2
	statusUnfinished = 3
)

// exitError ends the program with a status. With no err, all there is to say has been printed.
type exitError struct {
	status int
	err    error
}

func (e *exitError) Error() string { return fmt.Sprintf("exit status %d: %v", e.status, e.err) }

// client-go logs what belay reports in its own words. klog's settings are global, and not safe to change later.
func init() {
	klog.LogToStderr(false)
	klog.SetOutput(io.Discard)
	klog.SetLogger(klog.Logger{})
}

// Main runs the command line and returns its exit status.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	// The first signal ends the context. The second has its default effect.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)

	a := newApp(stdin, stdout, stderr)
	root := newRootCommand(a, args[0])
	root.SetArgs(args[1:])
	ran, err := root.ExecuteContextC(ctx)
	a.clearProgress()
	if err == nil {
		return 0
	}
	exit := &exitError{statusFailed, err}
	if !errors.As(err, &exit) && ran.Name() == "diff" {
		exit.status = diffStatusFailed
	}
	if errors.Is(exit.err, context.Canceled) {
		exit.err = errors.New("interrupted")
	}
	if exit.err != nil {
		fmt.Fprintf(stderr, "error: %s\n", render.Safe(exit.err.Error()))
	}
	return exit.status
}

func newRootCommand(a *app, program string) *cobra.Command {
	root := &cobra.Command{
		Use:   "belay",
		Short: "Plan, apply, edit and delete Kubernetes objects without losing anyone's data",
		Example: `  belay plan -f manifests/
  belay apply -f manifests/
  belay plan --from git:main -f manifests/`,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	a.addFlags(root)
	root.AddCommand(
		newPlanCommand(a),
		newDiffCommand(a),
		newApplyCommand(a),
		newDeleteCommand(a),
		newGuardCommand(a),
		newEditCommand(a),
		newBlameCommand(a),
		newSandboxCommand(a),
		newUICommand(a),
		newVersionCommand(a),
	)
	a.addCompletion(root)
	if strings.HasPrefix(filepath.Base(program), "kubectl-") {
		presentAsPlugin(root)
	}
	return root
}

// presentAsPlugin makes all help speak of "kubectl belay".
func presentAsPlugin(cmd *cobra.Command) {
	if !cmd.HasParent() {
		cmd.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl belay"}
	}
	cmd.Example = strings.ReplaceAll(cmd.Example, " belay ", " kubectl belay ")
	for _, sub := range cmd.Commands() {
		presentAsPlugin(sub)
	}
}
