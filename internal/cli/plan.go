package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/belay-k8s/belay"
	"github.com/belay-k8s/belay/internal/render"
	"github.com/belay-k8s/belay/manifest"
	"github.com/belay-k8s/belay/plan"
)

// planFlags are all that go into a plan.
type planFlags struct {
	policyFlags
	sandbox     bool
	from        []string
	kubeVersion string
}

func (f *planFlags) addSandbox(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.sandbox, "sandbox", false, "Plan in the embedded control plane, with no cluster")
	flags.StringArrayVar(&f.from, "from", nil, "The sandbox's starting `STATE`: a path, git:REF or cluster (repeatable)")
	flags.StringVar(&f.kubeVersion, "kube-version", "", "The Kubernetes release for the sandbox to emulate, such as 1.34")
}

// plan reads the input and plans it.
func (f *planFlags) plan(ctx context.Context, a *app) (*belay.Client, *belay.Proposal, error) {
	options, err := f.planOptions()
	if err != nil {
		return nil, nil, err
	}
	input, err := f.load(ctx, a)
	if err != nil {
		return nil, nil, err
	}
	if options.Sandbox, err = f.startingState(ctx, a); err != nil {
		return nil, nil, err
	}
	connect := a.client
	if options.Sandbox != nil && !options.Sandbox.FromCluster {
		connect = func() (*belay.Client, error) { return a.clientFor(nil) }
	}
	client, err := connect()
	var proposal *belay.Proposal
	if err == nil {
		proposal, err = client.Plan(ctx, input, options)
	}
	if err != nil {
		// What is wrong with the files is worth knowing even with no plan.
		err = errors.Join(err, render.Problems(a.stderr, &plan.Plan{Problems: input.Problems}, a.view(a.stderr)))
	}
	return client, proposal, err
}

// startingState reads --from. With git:REF, further paths are what else the cluster holds.
func (f *planFlags) startingState(ctx context.Context, a *app) (*belay.Sandbox, error) {
	if !f.sandbox && len(f.from) == 0 {
		if f.kubeVersion != "" {
			return nil, errors.New("--kube-version is for the sandbox; pass --sandbox or --from with it")
		}
		return nil, nil
	}
	sandbox := &belay.Sandbox{KubeVersion: f.kubeVersion}
	paths := manifest.Input{Recursive: f.Recursive, Stdin: a.stdin}
	var err error
	for _, from := range f.from {
		revision, isGit := strings.CutPrefix(from, "git:")
		switch {
		case from == "cluster":
			sandbox.FromCluster = true
		case isGit && (revision == "" || sandbox.Previous != nil):
			return nil, errors.New("--from takes one git revision, such as git:main")
		case isGit:
			earlier := f.Input
			earlier.Revision = revision
			if sandbox.Previous, err = manifest.Load(ctx, earlier); err != nil {
				return nil, fmt.Errorf("--from %s: %w", from, err)
			}
		case len(f.Kustomize) > 0 && isKustomization(from):
			paths.Kustomize = append(paths.Kustomize, from)
		default:
			paths.Files = append(paths.Files, from)
		}
	}
	if len(paths.Files)+len(paths.Kustomize) == 0 {
		return sandbox, nil
	}
	state, err := manifest.Load(ctx, paths)
	if err != nil {
		return nil, fmt.Errorf("--from: %w", err)
	}
	if sandbox.Previous == nil {
		sandbox.Previous = state
	} else {
		sandbox.Present = state
	}
	return sandbox, nil
}

func isKustomization(dir string) bool {
	return slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}

// viewFlags choose how much of a plan is shown.
type viewFlags struct {
	hide string
	full bool
}

func (f *viewFlags) add(cmd *cobra.Command) {
	addChoice(cmd, &f.hide, "hide", "", "Hide the changes that defaults and admission make", "server")
	cmd.Flags().BoolVar(&f.full, "full", false, "Unfold new objects, shared changes and long values")
}

// show prints a plan in a format. Beside JSON and Markdown, the reasons for a failure go to standard error too.
func (f *viewFlags) show(a *app, w io.Writer, p *plan.Plan, format string) error {
	options := a.view(w)
	options.Full, options.HideServer = f.full, f.hide != ""
	var err error
	switch format {
	case "text":
		return render.Text(w, p, options)
	case "json":
		err = render.JSON(w, p)
	default:
		err = render.Markdown(w, p, options)
	}
	if err != nil || !p.Blocked() {
		return err
	}
	return render.Problems(a.stderr, p, a.view(a.stderr))
}

func newPlanCommand(a *app) *cobra.Command {
	var flags planFlags
	var view viewFlags
	var out string
	var detailed bool
	output := "text"
	cmd := &cobra.Command{
		Use:   "plan -f FILE",
		Short: "Show what apply would do, and write nothing",
		Example: `  belay plan -f manifests/
  helm template shop ./chart | belay plan -f -
  belay plan -k overlays/prod --out prod.plan
  belay plan --from git:main -f manifests/ -o markdown`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if out != "" && (flags.sandbox || len(flags.from) > 0) {
				return errors.New("--out saves a plan to apply, so it needs a cluster; it does not go with --sandbox or --from")
			}
			if out == "-" {
				return errors.New("--out takes a file, since a saved plan holds Secret values; for standard output there is -o json")
			}
			client, proposal, err := flags.plan(cmd.Context(), a)
			if err != nil {
				return err
			}
			if err := view.show(a, a.stdout, proposal.Plan, output); err != nil {
				return err
			}
			if proposal.Plan.Blocked() {
				if out != "" {
					return fmt.Errorf("the plan is blocked, so %s was not written", out)
				}
				return &exitError{status: statusFailed}
			}
			if out != "" {
				if err := client.WritePlan(cmd.Context(), proposal, out); err != nil {
					return err
				}
				fmt.Fprintf(a.stderr, "Saved to %s, for %s apply --plan. It holds the input, Secrets included.\n", render.Safe(out), cmd.Root().DisplayName())
			}
			if detailed && proposal.Plan.HasChanges() {
				return &exitError{status: statusChanges}
			}
			return nil
		},
	}
	flags.add(cmd, a)
	flags.addSandbox(cmd)
	view.add(cmd)
	addChoice(cmd, &output, "output", "o", "The output format", "text", "json", "markdown")
	cmd.Flags().StringVar(&out, "out", "", "Save the plan to this `FILE`, for apply --plan")
	cmd.Flags().BoolVar(&detailed, "detailed-exitcode", false, "Exit with status 2 if there are changes")
	return cmd
}
