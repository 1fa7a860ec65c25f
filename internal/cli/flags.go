package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/belay-k8s/belay"
	"github.com/belay-k8s/belay/manifest"
)

// oneOf is a flag that takes one of a few words.
type oneOf struct {
	value *string
	words []string
}

func (c oneOf) String() string { return *c.value }
func (c oneOf) Type() string   { return strings.Join(c.words, "|") }

func (c oneOf) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("choose %s", strings.Join(c.words, ", "))
	}
	*c.value = word
	return nil
}

func addChoice(cmd *cobra.Command, value *string, name, shorthand, usage string, words ...string) {
	cmd.Flags().VarP(oneOf{value, words}, name, shorthand, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

// inputFlags say where the manifests are.
type inputFlags struct{ manifest.Input }

func (f *inputFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.Files, "filename", "f", nil, "A file, folder or URL of manifests, or - for standard input (repeatable)")
	flags.BoolVarP(&f.Recursive, "recursive", "R", false, "Read the subfolders of each folder too")
	flags.StringArrayVarP(&f.Kustomize, "kustomize", "k", nil, "A folder with a kustomization to build")
	_ = cmd.MarkFlagDirname("kustomize") // the flag exists
}

func (f *inputFlags) given() bool { return len(f.Files)+len(f.Kustomize) > 0 }

func (f *inputFlags) load(ctx context.Context, a *app) (*manifest.Set, error) {
	if !f.given() {
		return nil, errors.New("there is no input; pass -f FILE, -f FOLDER, -f - or -k FOLDER")
	}
	f.Stdin = a.stdin
	return manifest.Load(ctx, f.Input)
}

// noArguments catches the usual slips: a file without -f, and a shell pattern after one.
func noArguments(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("unexpected argument %q; put -f before each file, or pass their folder", args[0])
	}
	return nil
}

// policyFlags decide what plan, diff and apply do.
type policyFlags struct {
	inputFlags
	options    belay.PlanOptions
	onConflict string
	force      bool
	prune      bool
}

func (f *policyFlags) add(cmd *cobra.Command, a *app) {
	f.inputFlags.add(cmd)
	flags, o := cmd.Flags(), &f.options
	addChoice(cmd, &f.onConflict, "on-conflict", "", "What to do when another writer holds a field with a different value (default stop)", "stop", "take", "keep")
	flags.BoolVar(&f.force, "force-conflicts", false, "The same as --on-conflict take")
	flags.StringArrayVar(&o.Keep, "keep", nil, "Keep the live value of the field at this `PATH` whenever there is one (repeatable)")
	flags.StringSliceVar(&o.Adopt, "adopt", nil, "Treat this `MANAGER`'s fields as belay's own, so that the file can remove them (repeatable)")
	flags.BoolVar(&o.Replace, "replace", false, "Allow deleting and creating an object to change an immutable field")
	flags.BoolVar(&f.prune, "prune", false, "Delete what the --applyset applied earlier and the input no longer holds")
	flags.StringVar(&o.Prune, "applyset", "", "The `NAME` of the set to prune, whose record is a Secret in the namespace")
	flags.BoolVar(&o.DeleteContents, "delete-contents", false, "Allow pruning a Namespace or a CRD that still holds objects")
	flags.StringVarP(&o.Selector, "selector", "l", "", "Take only the objects of the input that have these labels")
	flags.StringArrayVar(&o.Only, "only", nil, "Take only this `KIND/NAME` of the input (repeatable)")
	flags.StringVar(&o.FieldManager, "field-manager", "belay", "The name to write under")
	flags.BoolVar(&o.ShowSecrets, "show-secrets", false, "Show the values of Secrets")
	flags.IntVar(&a.concurrency, "concurrency", 0, "The most requests in flight at once (default 64)")
	flags.Bool("server-side", true, "Accepted for kubectl's sake: belay always applies on the server")
	flags.Lookup("server-side").Hidden = true
}

func (f *policyFlags) planOptions() (belay.PlanOptions, error) {
	o := f.options
	if o.OnConflict = belay.OnConflict(f.onConflict); f.force {
		if o.OnConflict != "" && o.OnConflict != belay.ConflictTake {
			return o, fmt.Errorf("--force-conflicts means --on-conflict take, so it does not go with %s", o.OnConflict)
		}
		o.OnConflict = belay.ConflictTake
	}
	if f.prune != (o.Prune != "") {
		return o, errors.New("--prune and --applyset NAME go together: the set records what there is to prune")
	}
	// kubectl names the parent with its resource.
	o.Prune = strings.TrimPrefix(strings.TrimPrefix(o.Prune, "secrets/"), "secret/")
	return o, nil
}

// writeFlags say how apply and delete go about their writes.
type writeFlags struct {
	options belay.ApplyOptions
	yes     bool
	output  string
}

// check runs before anything is read.
func (f *writeFlags) check(*cobra.Command, []string) error {
	if f.options.Timeout < 0 {
		return errors.New("--timeout cannot be negative; pass a time such as 10m, or 0 not to wait")
	}
	return nil
}

func (f *writeFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	cmd.PreRunE, f.output = f.check, "text"
	addChoice(cmd, &f.output, "output", "o", "The output format", "text", "json")
	flags.BoolVarP(&f.yes, "yes", "y", false, "Go ahead without asking")
	flags.DurationVar(&f.options.Timeout, "timeout", 5*time.Minute, "How long to wait for objects to be ready or gone")
	flags.StringVar(&f.options.BackupDir, "backup-dir", "", "Where to save objects before deleting them (default ~/.local/state/belay/backups)")
	flags.BoolVar(&f.options.NoBackup, "no-backup", false, "Do not save objects before deleting them")
}
