package manifest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// history gives paths as they were at a git revision. It copies the revision's whole tree to a
// private folder, so that links and kustomize bases resolve within it. The repository is not changed.
type history struct {
	revision string
	scratch  []string
	trees    map[string]string // from a repository's root to its copy
	folders  map[string]string // from a folder to its place in a copy
}

func (h *history) close() {
	for _, folder := range h.scratch {
		_ = os.RemoveAll(folder) // nothing depends on it
	}
}

// path returns where the old state of a file or folder is, if it has one. It need not exist now.
func (h *history) path(ctx context.Context, name string) (string, error) {
	folder, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	rest := ""
	for !isRealFolder(folder) && folder != filepath.Dir(folder) {
		folder, rest = filepath.Dir(folder), filepath.Join(filepath.Base(folder), rest)
		if isFolder(folder) {
			break
		}
	}
	if h.folders == nil {
		h.trees, h.folders = map[string]string{}, map[string]string{}
	}
	if h.folders[folder] == "" {
		out, err := git(ctx, folder, nil, "rev-parse", "--show-toplevel", "--show-prefix")
		if errors.Is(err, exec.ErrNotFound) {
			return "", fmt.Errorf("reading revision %s needs git: %w", h.revision, err)
		} else if err != nil {
			return "", fmt.Errorf("cannot read %s at revision %s, which needs it to be in a git repository: %w", name, h.revision, err)
		}
		root, prefix, _ := strings.Cut(out, "\n")
		if h.trees[root] == "" {
			if h.trees[root], err = h.copyTree(ctx, root); err != nil {
				return "", err
			}
		}
		h.folders[folder] = filepath.Join(h.trees[root], prefix)
	}
	return filepath.Join(h.folders[folder], rest), nil
}

// isRealFolder is false for a link, which may have led elsewhere at the revision, unless it leads to a repository's root.
func isRealFolder(path string) bool {
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		return true
	}
	_, err := os.Stat(filepath.Join(path, ".git"))
	return err == nil
}

// plainCheckout overrides the settings that would leave files out, or touch the repository.
var plainCheckout = []string{
	"-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c", "core.fsmonitor=false",
	"-c", "submodule.recurse=false", "-c", "core.hooksPath=" + os.DevNull,
}

func (h *history) copyTree(ctx context.Context, root string) (string, error) {
	commit, err := h.resolve(ctx, root)
	if err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp("", "belay-git-")
	if err != nil {
		return "", err
	}
	h.scratch = append(h.scratch, scratch)
	if scratch, err = filepath.EvalSymlinks(scratch); err != nil {
		return "", err
	}
	tree := filepath.Join(scratch, "tree")
	env := []string{"GIT_INDEX_FILE=" + filepath.Join(scratch, "index"), "GIT_LFS_SKIP_SMUDGE=1"}
	for _, command := range [][]string{
		{"read-tree", commit},
		{"checkout-index", "--all", "--prefix=" + filepath.ToSlash(tree) + "/"},
	} {
		if _, err := git(ctx, root, env, slices.Concat(plainCheckout, command)...); err != nil {
			return "", fmt.Errorf("cannot read revision %s: %w", h.revision, err)
		}
	}
	return tree, nil
}

func (h *history) resolve(ctx context.Context, root string) (string, error) {
	if !strings.HasPrefix(h.revision, "-") {
		// Two steps, since a suffix would become part of a revision such as :/subject.
		if object, err := git(ctx, root, nil, "rev-parse", "--verify", "--quiet", h.revision); err == nil && !strings.HasPrefix(object, "^") {
			if commit, err := git(ctx, root, nil, "rev-parse", "--verify", "--quiet", object+"^{commit}"); err == nil {
				return commit, nil
			}
		}
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if shallow, _ := git(ctx, root, nil, "rev-parse", "--is-shallow-repository"); shallow == "true" {
		return "", fmt.Errorf("revision %q is not in %s, which is a shallow clone: fetch that revision, or run git fetch --unshallow", h.revision, root)
	}
	return "", fmt.Errorf("revision %q is not a commit of the repository %s: check its name, or fetch it first", h.revision, root)
}

func git(ctx context.Context, folder string, env []string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "git", args...)
	command.Dir = folder
	// A hook's GIT_DIR would make git take any folder for the repository's root.
	command.Env = append(slices.DeleteFunc(command.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "GIT_DIR=") || strings.HasPrefix(v, "GIT_WORK_TREE=")
	}), env...)
	var stderr bytes.Buffer
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil && stderr.Len() > 0 {
		err = fmt.Errorf("git: %s", strings.TrimPrefix(strings.TrimSpace(stderr.String()), "fatal: "))
	}
	return strings.TrimRight(string(out), "\n"), err
}
