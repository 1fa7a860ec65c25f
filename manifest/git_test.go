package manifest

import (
	"os"
	"path/filepath"
	"testing"
)

func runGit(t *testing.T, args ...string) string {
	t.Helper()
	out, err := git(t.Context(), ".", nil, append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// repository has two commits, and the second renames every object and removes a folder.
func repository(t *testing.T) string {
	t.Helper()
	root := t.TempDir()
	t.Chdir(root)
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(root))
	runGit(t, "init")
	write(t, map[string]string{
		".gitattributes": "* export-ignore", "gone/deep/g.yaml": configMap("gone"),
		"base/a.yaml": configMap("old"), "base/kustomization.yaml": "resources: [a.yaml]",
		"envs/prod/kustomization.yaml": "resources: [../../base]\nnameSuffix: -prod",
	})
	runGit(t, "add", ".")
	runGit(t, "commit", "-m", "first")
	runGit(t, "rm", "-r", "gone")
	write(t, map[string]string{"base/a.yaml": configMap("new"), "added/b.yaml": configMap("b")})
	runGit(t, "add", ".")
	runGit(t, "commit", "-m", "second")
	return root
}

func TestRevision(t *testing.T) {
	root := repository(t)
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	loads(t, Input{Revision: "HEAD~", Files: []string{"base/a.yaml", "added", "gone"}, Recursive: true},
		"old HEAD~:base/a.yaml:1", "gone HEAD~:gone/deep/g.yaml:1")
	loads(t, Input{Revision: "HEAD~", Files: []string{"added/b.yaml"}, Kustomize: []string{"added"}})

	t.Run("in a hook", func(t *testing.T) {
		t.Setenv("GIT_DIR", filepath.Join(root, ".git"))
		loads(t, Input{Revision: "HEAD~", Files: []string{"base/a.yaml"}}, "old HEAD~:base/a.yaml:1")
	})

	t.Chdir("envs")
	loads(t, Input{Revision: "HEAD~", Kustomize: []string{"prod"}}, "old-prod HEAD~:../base/a.yaml:1")
	t.Chdir(t.TempDir())
	file := filepath.Join(root, "base", "a.yaml")
	loads(t, Input{Revision: "HEAD", Files: []string{file}}, "new HEAD:"+filepath.ToSlash(file)+":1")

	if status := runGit(t, "-C", root, "status", "--porcelain"); status != "" {
		t.Errorf("the repository changed: %s", status)
	}
	if left, err := os.ReadDir(scratch); err != nil || len(left) > 0 {
		t.Errorf("left behind %v, %v", left, err)
	}
}

func TestRevisionErrors(t *testing.T) {
	root := repository(t)
	for _, revision := range []string{"nowhere", "--all", "^HEAD", "HEAD:base", "HEAD~..HEAD"} {
		fails(t, Input{Revision: revision, Files: []string{"base"}}, "is not a commit")
	}
	fails(t, Input{Revision: "HEAD", Files: []string{"-"}}, "no git history")
	fails(t, Input{Revision: "HEAD", Files: []string{"http://127.0.0.1/a.yaml"}}, "no git history")

	t.Chdir(t.TempDir())
	fails(t, Input{Revision: "HEAD", Files: []string{"a.yaml"}}, "git repository")
	runGit(t, "clone", "--depth=1", "--no-local", root, ".")
	fails(t, Input{Revision: "HEAD~", Files: []string{"base"}}, "shallow clone")
}
