package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/belay-k8s/belay"
	"github.com/belay-k8s/belay/internal/render"
	"github.com/belay-k8s/belay/plan"
)

func newEditCommand(a *app) *cobra.Command {
	var showSecrets bool
	cmd := &cobra.Command{
		Use:   "edit KIND/NAME",
		Short: "Edit an object, and merge the result with what changed meanwhile",
		Long: `Edit opens an object in KUBE_EDITOR or EDITOR, and saves your changes without undoing anyone else's.

After an error or a conflict the editor opens again, with the problem marked. Close it
without a change to give up: your text is then kept in a file. An empty file cancels.`,
		Example: `  belay edit deployment/web
  belay edit -n shop configmap settings
  KUBE_EDITOR="code --wait" belay edit secret/database`,
		RunE: func(cmd *cobra.Command, args []string) error {
			kind, name, err := oneObject(cmd, args)
			if err != nil {
				return err
			}
			return a.edit(cmd.Context(), kind, name, showSecrets)
		},
	}
	cmd.Flags().BoolVar(&showSecrets, "show-secrets", false, "Show a Secret's values in conflicts too")
	return cmd
}

// oneObject reads the arguments KIND/NAME or KIND NAME.
func oneObject(cmd *cobra.Command, args []string) (kind, name string, err error) {
	parts := strings.Split(strings.Join(args, "/"), "/")
	if len(parts) != 2 || slices.Contains(parts, "") {
		return "", "", fmt.Errorf("name one object as KIND/NAME or KIND NAME, as in %s deployment/web", cmd.CommandPath())
	}
	return parts[0], parts[1], nil
}

func (a *app) edit(ctx context.Context, kind, name string, showSecrets bool) error {
	editor, err := editorCommand()
	if err != nil {
		return err
	}
	client, err := a.client()
	if err != nil {
		return err
	}
	e, err := client.Open(ctx, kind, "", name, belay.OpenOptions{ShowSecrets: true})
	if err != nil {
		return err
	}
	e.ShowSecrets = showSecrets
	file, err := newEditFile(e.Object)
	if err != nil {
		return err
	}
	s := editSession{app: a, client: client, editor: editor, file: file, edit: e}
	err = s.run(ctx)
	if err == nil || s.edit.Text == e.Text && !s.unread {
		file.remove()
		return err
	}
	return s.giveUp(err)
}

// editSession goes back and forth between the editor and the cluster.
type editSession struct {
	*app
	client *belay.Client
	editor []string
	file   editFile

	edit    belay.Edit       // with the user's latest text
	result  belay.EditResult // of the latest save
	settled []belay.Conflict // those that edit has resolutions for
	unread  bool             // the file may hold more than edit does
}

func (s *editSession) run(ctx context.Context) error {
	for {
		reopened := s.result.Plan.Blocked()
		changed, err := s.ask()
		switch {
		case err != nil:
			return err
		case !changed && reopened:
			return fmt.Errorf("%s was not saved", s.edit.Object)
		case !changed || strings.TrimSpace(s.edit.Text) == "":
			fmt.Fprintln(s.stderr, "Edit cancelled; nothing was written.")
			return nil
		}
		if s.result, err = s.client.Save(ctx, s.edit); err == nil {
			return s.report()
		}
		if !s.result.Plan.Blocked() {
			return err
		}
		if slices.ContainsFunc(s.result.Plan.Objects[0].Problems, func(p plan.Problem) bool { return p.Code == plan.CodeNotFound }) {
			return fmt.Errorf("%s was not saved", s.edit.Object)
		}
	}
}

// ask opens the editor on the text and its marks, and reports whether the user changed anything.
func (s *editSession) ask() (changed bool, err error) {
	marks := newMarks(s.edit.Text, s.result)
	marks.settled, marks.sides = s.settled, s.edit.Resolutions
	before := marks.insert(s.edit.Object, s.edit.Text)
	if err := s.file.write(before); err != nil {
		return false, err
	}
	editorErr := s.runEditor(s.editor, s.file.path)
	after, err := s.file.read()
	if err != nil {
		s.unread = true
		return false, errors.Join(editorErr, err)
	}
	s.edit.Text, s.edit.Resolutions = marks.remove(after)
	s.settled = slices.DeleteFunc(slices.Concat(marks.conflicts, marks.settled), func(c belay.Conflict) bool { return s.edit.Resolutions[c.ID] == "" })
	return after != before, editorErr
}

func (s *editSession) report() error {
	s.nameFile("")
	o := s.result.Plan.Objects[0]
	if err := render.Problems(s.stderr, &s.result.Plan, s.view(s.stderr)); err != nil {
		return err
	}
	outcome := "saved"
	if s.result.State == plan.Unchanged {
		outcome = "unchanged"
	} else if o.RestartsPods {
		outcome = "saved; its pods restart"
	}
	fmt.Fprintf(s.stdout, "%s %s.\n", render.Safe(o.String()), outcome)
	return nil
}

// giveUp prints the problems, and leaves the user's text in the file with no marks in it.
func (s *editSession) giveUp(cause error) error {
	s.nameFile(s.file.path)
	_ = render.Problems(s.stderr, &s.result.Plan, s.view(s.stderr)) // the text matters more
	for _, c := range s.result.Conflicts {
		fmt.Fprintf(s.stderr, "\n  %s\n", render.Safe(c.Path+"\n    "+strings.Join(conflictSides(c), "\n    ")))
	}
	if errors.Is(cause, context.Canceled) && s.result.State != plan.Unknown {
		cause = errors.New("interrupted")
	}
	if !s.unread {
		if err := s.file.write(s.edit.Text); err != nil {
			return errors.Join(cause, err)
		}
	}
	if s.result.Plan.Blocked() {
		fmt.Fprintln(s.stderr)
	}
	// The cause is not wrapped, or an interruption would be reported in place of the file.
	return fmt.Errorf("%s\nYour text is in %s", cause.Error(), s.file.path)
}

// nameFile makes the problems point into the file that is kept, if any.
func (s *editSession) nameFile(path string) {
	for _, o := range s.result.Plan.Objects {
		for _, p := range o.Problems {
			if p.Source != nil {
				p.Source.File = path
			}
		}
	}
}
