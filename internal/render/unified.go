package render

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/belay-k8s/belay/plan"
)

// pair is an object's text before and after the plan. A side that does not exist is empty.
type pair struct{ name, live, merged string }

// pairs returns the objects that the plan changes, under file names that differ even where case is ignored.
func pairs(p *plan.Plan) []pair {
	var all []pair
	taken := map[string]bool{}
	for _, o := range p.Objects {
		// A blocked object may have no result, which must not read as its deletion.
		if o.Action == plan.None || o.After == nil && o.Action != plan.Delete {
			continue
		}
		next := pair{name: fileName(o.Ref)}
		for n := 2; taken[strings.ToLower(next.name)]; n++ {
			next.name = fmt.Sprintf("%s~%d", fileName(o.Ref), n)
		}
		taken[strings.ToLower(next.name)] = true
		if o.Before != nil && o.Action != plan.Create {
			next.live = Safe(YAML(o.Before))
		}
		if o.After != nil {
			next.merged = Safe(YAML(o.After))
		}
		all = append(all, next)
	}
	return all
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9._-]|^[.-]|\.$`)

// fileName is kubectl's group.version.Kind.namespace.name, kept to what every file system takes.
func fileName(r plan.Ref) string {
	name := strings.Join([]string{strings.Replace(r.APIVersion, "/", ".", 1), r.Kind, r.Namespace, r.Name}, ".")
	if len(name) > 240 {
		name = name[:240]
	}
	return unsafeInName.ReplaceAllString(name, "_")
}

// Unified writes a unified diff of each object that the plan changes, as kubectl diff does.
func Unified(w io.Writer, p *plan.Plan, o Options) error {
	for _, file := range pairs(p) {
		from, to := "live/"+file.name, "merged/"+file.name
		diff, err := udiff.ToUnified(from, to, file.live, lineEdits(file.live, file.merged), udiff.DefaultContextLines)
		if err != nil {
			return fmt.Errorf("comparing %s: %w", file.name, err)
		}
		if diff == "" {
			continue
		}
		var b strings.Builder
		for i, line := range strings.Split("diff -u -N "+from+" "+to+"\n"+strings.TrimSuffix(diff, "\n"), "\n") {
			t := diffTones[line[0]]
			if i < 3 {
				t = strong
			}
			b.WriteString(t.paint(line, o.Color) + "\n")
		}
		if _, err := io.WriteString(w, b.String()); err != nil {
			return err
		}
	}
	return nil
}

var diffTones = map[byte]tone{'+': green, '-': red, '@': cyan}

func lineEdits(before, after string) []udiff.Edit {
	a, b := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	offsets := make([]int, len(a)+1)
	for i, line := range a {
		offsets[i+1] = offsets[i] + len(line)
	}
	var edits []udiff.Edit
	for _, d := range differences(a, b) {
		edits = append(edits, udiff.Edit{Start: offsets[d.Start], End: offsets[d.End], New: strings.Join(b[d.ReplStart:d.ReplEnd], "")})
	}
	return edits
}

// Folders writes each object that the plan changes to a file in both folders, for KUBECTL_EXTERNAL_DIFF.
// It creates the folders if need be. As with kubectl, the side on which an object does not exist is an empty file.
func Folders(p *plan.Plan, live, merged string) error {
	for _, dir := range []string{live, merged} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	for _, file := range pairs(p) {
		if err := os.WriteFile(filepath.Join(live, file.name), []byte(file.live), 0o600); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(merged, file.name), []byte(file.merged), 0o600); err != nil {
			return err
		}
	}
	return nil
}
