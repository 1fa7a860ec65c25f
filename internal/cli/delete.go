package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/belay-k8s/belay"
)

func newDeleteCommand(a *app) *cobra.Command {
	var input inputFlags
	var write writeFlags
	var view viewFlags
	var deletion belay.Deletion
	var dryRun bool
	cascade := string(belay.CascadeBackground)
	cmd := &cobra.Command{
		Use:   "delete (KIND/NAME... | -f FILE)",
		Short: "Show what would go and what holds it, ask, delete, and wait",
		Example: `  belay delete deployment/web
  belay delete namespace/shop --dry-run
  belay delete -R -f manifests/ --yes`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if input.given() == (len(args) > 0) {
				return errors.New("name what to delete, either as KIND/NAME or with -f or -k")
			}
			if input.given() {
				if deletion.Manifests, err = input.load(cmd.Context(), a); err != nil {
					return err
				}
			}
			deletion.Names, deletion.Cascade = pairs(args), belay.Cascade(cascade)
			client, err := a.client()
			if err != nil {
				return err
			}
			proposal, err := client.PlanDelete(cmd.Context(), deletion)
			if err != nil {
				return err
			}
			if !dryRun {
				return write.carryOut(cmd.Context(), a, client, proposal, view, "Apply these deletions")
			}
			if err := view.show(a, a.stdout, proposal.Plan, write.output); err != nil || !proposal.Plan.Blocked() {
				return err
			}
			return &exitError{status: statusFailed}
		},
	}
	input.add(cmd)
	write.add(cmd)
	flags := cmd.Flags()
	addChoice(cmd, &cascade, "cascade", "", "What becomes of dependents", "background", "foreground", "orphan")
	flags.BoolFunc("dry-run", "Show the plan, and delete nothing", func(word string) (err error) {
		dryRun, err = isDryRun(word)
		return err
	})
	flags.BoolVar(&view.full, "full", false, "List every object that goes with another")
	flags.BoolVar(&deletion.DeleteContents, "delete-contents", false, "Allow deleting a Namespace or a CRD that still holds objects")
	flags.BoolVar(&deletion.IgnoreNotFound, "ignore-not-found", false, "Go on if an object does not exist")
	return cmd
}

// isDryRun takes kubectl's words too. Admission is asked either way.
func isDryRun(word string) (bool, error) {
	switch word {
	case "true", "server", "client":
		return true, nil
	case "false", "none":
		return false, nil
	}
	return false, errors.New("pass it with no value")
}

// pairs turns kubectl's other form, KIND NAME..., into KIND/NAME pairs.
func pairs(args []string) []string {
	if len(args) < 2 || strings.Contains(args[0], "/") {
		return args
	}
	result := make([]string, len(args)-1)
	for i, name := range args[1:] {
		result[i] = args[0] + "/" + name
	}
	return result
}
