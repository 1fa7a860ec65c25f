package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/belay-k8s/belay/internal/render"
	"github.com/belay-k8s/belay/plan"
)

// kubectl diff's exit statuses.
const (
	diffStatusDiffers = 1
	diffStatusFailed  = 2
)

func newDiffCommand(a *app) *cobra.Command {
	var flags planFlags
	cmd := &cobra.Command{
		Use:   "diff -f FILE",
		Short: "Show the plan as a unified diff, in place of kubectl diff",
		Long: `Show the plan as a unified diff, in place of kubectl diff.

The exit status is 0 for no changes, 1 for changes and 2 for an error.
KUBECTL_EXTERNAL_DIFF names a program to run on the two folders instead.`,
		Example: `  belay diff -f manifests/
  KUBECTL_EXTERNAL_DIFF="diff -u -N --color" belay diff -k overlays/prod`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, proposal, err := flags.plan(cmd.Context(), a)
			if err != nil {
				return err
			}
			p := proposal.Plan
			options := a.view(a.stdout)
			status := 0
			if program := os.Getenv("KUBECTL_EXTERNAL_DIFF"); strings.TrimSpace(program) != "" {
				status, err = a.externalDiff(cmd.Context(), program, p)
			} else if err = render.Unified(a.stdout, p, options); p.HasChanges() {
				status = diffStatusDiffers
			}
			if err := errors.Join(err, render.Problems(a.stderr, p, a.view(a.stderr))); err != nil {
				return err
			}
			if p.Blocked() {
				status = diffStatusFailed
			}
			return &exitError{status: status}
		},
	}
	flags.add(cmd, a)
	flags.addSandbox(cmd)
	return cmd
}

// externalDiff runs the user's program on a folder of live objects and one of planned ones.
// As with kubectl, its exit status is the verdict.
func (a *app) externalDiff(ctx context.Context, program string, p *plan.Plan) (int, error) {
	words, err := shellquote.Split(program)
	if err != nil {
		return 0, fmt.Errorf("KUBECTL_EXTERNAL_DIFF cannot be split into words: %w", err)
	}
	dir, err := os.MkdirTemp("", "belay-diff-")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	live, merged := filepath.Join(dir, "LIVE"), filepath.Join(dir, "MERGED")
	if err := errors.Join(os.Mkdir(live, 0o700), os.Mkdir(merged, 0o700), render.Folders(p, live, merged)); err != nil {
		return 0, err
	}
	run := exec.CommandContext(ctx, words[0], slices.Concat(words[1:], []string{live, merged})...)
	run.Stdout, run.Stderr = a.stdout, a.stderr
	if err := run.Run(); err != nil && run.ProcessState.ExitCode() != diffStatusDiffers {
		return 0, fmt.Errorf("KUBECTL_EXTERNAL_DIFF: %w", err)
	}
	return run.ProcessState.ExitCode(), nil
}
