package cli

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/belay-k8s/belay"
	"github.com/belay-k8s/belay/internal/render"
)

func newBlameCommand(a *app) *cobra.Command {
	var options belay.OpenOptions
	cmd := &cobra.Command{
		Use:   "blame KIND/NAME",
		Short: "Show an object, each line with the writer that owns it",
		Long: `Blame shows an object with the owner of each line, and how long ago that writer last changed
any of its fields. A value marked (nobody) mostly comes from a default or from admission.`,
		Example: `  belay blame deployment/web
  belay blame -n shop configmap settings`,
		RunE: func(cmd *cobra.Command, args []string) error {
			kind, name, err := oneObject(cmd, args)
			if err != nil {
				return err
			}
			client, err := a.client()
			if err != nil {
				return err
			}
			lines, err := client.Blame(cmd.Context(), kind, "", name, options)
			if err != nil {
				return err
			}
			return writeBlame(a.stdout, lines, a.view(a.stdout).Color)
		},
	}
	cmd.Flags().BoolVar(&options.ShowSecrets, "show-secrets", false, "Show a Secret's values")
	return cmd
}

func writeBlame(w io.Writer, lines []belay.Line, color bool) error {
	const faint, reset = "\x1b[2m", "\x1b[0m"
	palette := []string{"\x1b[36m", "\x1b[33m", "\x1b[35m", "\x1b[32m", "\x1b[34m"}
	names, ages := make([]string, len(lines)), make([]string, len(lines))
	nameWidth, ageWidth := 0, 0
	for i, line := range lines {
		names[i], ages[i] = blameLabel(line)
		nameWidth, ageWidth = max(nameWidth, utf8.RuneCountInString(names[i])), max(ageWidth, len(ages[i]))
	}
	colors := map[string]string{}
	out := bufio.NewWriter(w)
	for i, line := range lines {
		gutter := fmt.Sprintf("%-*s %*s │", nameWidth, names[i], ageWidth, ages[i])
		if color {
			if len(line.Owners) > 0 && colors[names[i]] == "" {
				colors[names[i]] = palette[len(colors)%len(palette)]
			}
			tone := faint
			if len(line.Owners) > 0 {
				tone = colors[names[i]]
			}
			gutter = tone + gutter + reset
		}
		fmt.Fprintln(out, strings.TrimRight(gutter+" "+render.Safe(line.Text), " "))
	}
	return out.Flush()
}

// blameLabel returns a line's owners, and the age of the latest.
func blameLabel(line belay.Line) (names, age string) {
	if line.Unowned {
		return "(nobody)", ""
	}
	var owners []string
	for _, o := range line.Owners {
		name := o.Manager
		if o.Subresource != "" {
			name += " (" + o.Subresource + ")"
		}
		owners = append(owners, name)
	}
	if len(owners) > 0 && !line.Owners[0].Time.IsZero() {
		age = duration.ShortHumanDuration(max(time.Since(line.Owners[0].Time), 0))
	}
	return render.Safe(strings.Join(owners, ", ")), age
}
