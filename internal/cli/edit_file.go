package cli

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/kballard/go-shellquote"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/belay-k8s/belay/plan"
)

// editorCommand returns the user's editor, split into words as a shell would.
func editorCommand() ([]string, error) {
	setting := cmp.Or(strings.TrimSpace(os.Getenv("KUBE_EDITOR")), strings.TrimSpace(os.Getenv("EDITOR")))
	if runtime.GOOS == "windows" {
		setting = cmp.Or(strings.ReplaceAll(setting, `\`, `\\`), "notepad") // a backslash is part of a path there
	}
	words, err := shellquote.Split(cmp.Or(setting, "vi"))
	if err != nil || len(words) == 0 {
		return nil, fmt.Errorf("the editor command %q has an open quote or a stray backslash; check KUBE_EDITOR and EDITOR", setting)
	}
	return words, nil
}

// runEditor waits for the editor. An interrupt does not end it: it may hold text that is not in the file yet.
func (a *app) runEditor(editor []string, path string) error {
	cmd := exec.Command(editor[0], append(editor[1:len(editor):len(editor)], path)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = a.stdin, a.stdout, a.stderr
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("the editor did not start: %w; set KUBE_EDITOR or EDITOR", err)
	}
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("the editor failed (%w), so nothing was written", err)
	}
	return nil
}

// editFile is the file that the editor works on. It has a private folder to
// itself, which also covers the editor's swap and backup files.
type editFile struct{ path string }

var oddInFileName = regexp.MustCompile(`[^\w.-]`)

func newEditFile(ref plan.Ref) (editFile, error) {
	dir, err := os.MkdirTemp("", "belay-edit-")
	if err != nil {
		return editFile{}, fmt.Errorf("making a file for the editor: %w", err)
	}
	name := oddInFileName.ReplaceAllString(strings.ToLower(ref.Kind)+"-"+ref.Name, "_")
	return editFile{filepath.Join(dir, fmt.Sprintf("%.100s.yaml", name))}, nil
}

// write replaces the file in one step, so that a full disk cannot cost the text that it holds.
func (f editFile) write(text string) error {
	next := f.path + ".new"
	if err := os.WriteFile(next, []byte(text), 0o600); err != nil {
		return fmt.Errorf("writing %s: %w", f.path, err)
	}
	return os.Rename(next, f.path)
}

func (f editFile) read() (string, error) {
	data, err := os.ReadFile(f.path)
	if err != nil {
		return "", fmt.Errorf("reading the edited file: %w", err)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return string(data), err
}

func (f editFile) remove() {
	_ = os.RemoveAll(filepath.Dir(f.path)) // what stays behind is private
}
