package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/belay-k8s/belay"
	"github.com/belay-k8s/belay/internal/render"
	"github.com/belay-k8s/belay/plan"
)

func newApplyCommand(a *app) *cobra.Command {
	var flags planFlags
	var view viewFlags
	var write writeFlags
	var file string
	var fixed []string
	cmd := &cobra.Command{
		Use:   "apply -f FILE",
		Short: "Plan, show the plan, ask, and write",
		Example: `  belay apply -f manifests/
  belay apply -k overlays/prod --yes --wait
  belay apply -R -f manifests/ --prune --applyset shop
  belay apply --plan prod.plan --yes`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var client *belay.Client
			var proposal *belay.Proposal
			var err error
			if file == "" {
				client, proposal, err = flags.plan(cmd.Context(), a)
			} else if i := slices.IndexFunc(fixed, cmd.Flags().Changed); i >= 0 {
				err = fmt.Errorf("--%s does not go with --plan: a saved plan has its input and its options", fixed[i])
			} else if client, err = a.client(); err == nil {
				proposal, err = client.ReadPlan(cmd.Context(), file, belay.ReadPlanOptions{ShowSecrets: flags.options.ShowSecrets})
			}
			if err != nil {
				return err
			}
			return write.carryOut(cmd.Context(), a, client, proposal, view, "Apply this plan")
		},
	}
	flags.add(cmd, a)
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if !slices.Contains([]string{"concurrency", "server-side", "show-secrets"}, f.Name) {
			fixed = append(fixed, f.Name)
		}
	})
	view.add(cmd)
	write.add(cmd)
	cmd.Flags().StringVar(&file, "plan", "", "Apply the plan that plan --out saved to this `FILE`, in the namespace that it was made for")
	cmd.Flags().BoolVar(&write.options.Wait, "wait", false, "Wait until the objects are ready")
	cmd.Flags().BoolFunc("dry-run", "", func(string) error { return errors.New("a dry run is called belay plan, which takes the same input") })
	cmd.Flags().Lookup("dry-run").Hidden = true
	return cmd
}

// outcome is the JSON that apply and delete print: the plan, and the results if there was a run.
type outcome struct {
	*plan.Plan
	*plan.Report
}

// carryOut shows the plan, asks, applies and reports.
func (f *writeFlags) carryOut(ctx context.Context, a *app, client *belay.Client, proposal *belay.Proposal, view viewFlags, question string) error {
	p := proposal.Plan
	asks := !f.yes && !p.Blocked() && slices.ContainsFunc(p.Objects, func(o plan.Object) bool { return o.Action != plan.None || o.OwnershipOnly })
	var err error
	switch {
	case f.output == "text":
		err = view.show(a, a.stdout, p, "text")
	case asks:
		err = view.show(a, a.stderr, p, "text")
	case p.Blocked():
		err = render.Problems(a.stderr, p, a.view(a.stderr))
	}
	if err == nil && asks {
		err = a.confirm(ctx, fmt.Sprintf("%s to %s?", question, a.clusterLabel()))
	}
	if err != nil {
		return err
	}

	// To the library no timeout means its default. Here it means not to wait.
	f.options.Timeout = max(f.options.Timeout, time.Nanosecond)
	report, failure := client.Apply(ctx, proposal, f.options)
	if options := a.view(a.stdout); f.output == "json" {
		err = render.JSON(a.stdout, outcome{p, report})
	} else if report != nil {
		err = render.Report(a.stdout, report, options)
	}
	if errors.Is(failure, belay.ErrUnfinished) {
		return &exitError{statusUnfinished, failure}
	}
	return errors.Join(failure, err)
}
