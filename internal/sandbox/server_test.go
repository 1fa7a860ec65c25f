package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/belay-k8s/belay/internal/sandbox"
	"github.com/belay-k8s/belay/internal/testenv"
)

// privateTemp gives the sandboxes of a test a temporary folder that must be empty in the end.
func privateTemp(t *testing.T) (isEmpty func() bool) {
	t.Helper()
	t.Setenv("BELAY_SANDBOX", testenv.Binary(t))
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	return func() bool {
		entries, err := os.ReadDir(dir)
		must(t, err)
		return len(entries) == 0
	}
}

func TestStopAndKillLeaveNothing(t *testing.T) {
	isEmpty := privateTemp(t)
	for _, end := range []func(*sandbox.Server){(*sandbox.Server).Stop, (*sandbox.Server).Kill} {
		server := start(t, sandbox.Options{})
		wantEqual(t, false, isEmpty())
		end(server)
		wantEqual(t, true, isEmpty())
		_, err := kubernetes.NewForConfigOrDie(server.Config).ServerVersion()
		wantEqual(t, true, err != nil)
	}
}

func TestCancelledStartLeavesNothing(t *testing.T) {
	isEmpty := privateTemp(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := sandbox.Start(ctx, sandbox.Options{})
	wantEqual(t, true, errors.Is(err, context.Canceled))
	wantEqual(t, true, isEmpty())
}

func TestVersions(t *testing.T) {
	module, err := os.ReadFile("../../sandbox/go.mod")
	must(t, err)
	linked := string(regexp.MustCompile(`k8s.io/kubernetes (v\S+)`).FindSubmatch(module)[1])
	for asked, minor := range map[string]string{"": strings.Split(linked, ".")[1], "v1.34.3": "34", "1.35": "35"} {
		client := kubernetes.NewForConfigOrDie(start(t, sandbox.Options{KubeVersion: asked}).Config)
		info, err := client.ServerVersion()
		must(t, err)
		wantEqual(t, linked, info.GitVersion)
		wantEqual(t, minor, info.EmulationMinor)
		_, err = client.AdmissionregistrationV1().MutatingAdmissionPolicies().List(t.Context(), metav1.ListOptions{})
		wantEqual(t, asked != "", apierrors.IsNotFound(err))
	}
	for _, asked := range []string{"1.20", "1.99", "latest"} {
		_, err := sandbox.Start(t.Context(), sandbox.Options{Binary: testenv.Binary(t), KubeVersion: asked})
		wantError(t, err, "1.34, 1.35")
		wantEqual(t, true, errors.Is(err, sandbox.ErrVersion))
	}
}

func TestAKilledDataDirKeepsEveryAcknowledgedWrite(t *testing.T) {
	options := sandbox.Options{DataDir: filepath.Join(t.TempDir(), "data")}
	server := start(t, options)
	// One client serves throughout, so the port and the credentials must survive too.
	client := kubernetes.NewForConfigOrDie(server.Config).CoreV1().ConfigMaps("default")
	var acknowledged sync.Map
	for round := range 2 {
		var writers sync.WaitGroup
		for writer := range 4 {
			writers.Go(func() {
				for n := 0; ; n++ {
					object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("r%d-w%d-%d", round, writer, n)}}
					if _, err := client.Create(t.Context(), object, metav1.CreateOptions{}); err != nil {
						return
					}
					acknowledged.Store(object.Name, true)
				}
			})
		}
		eventually(t, "writes are under way", func() bool {
			_, ok := acknowledged.Load(fmt.Sprintf("r%d-w0-25", round))
			return ok
		})
		server.Kill()
		writers.Wait()

		server = start(t, options)
		for name := range acknowledged.Range {
			_, err := client.Get(t.Context(), name.(string), metav1.GetOptions{})
			must(t, err)
		}
	}
}

func TestUnusableDataDirsAreRefused(t *testing.T) {
	refused := func(options sandbox.Options, reason string) {
		t.Helper()
		options.Binary = testenv.Binary(t)
		_, err := sandbox.Start(t.Context(), options)
		wantError(t, err, reason)
		wantEqual(t, false, errors.Is(err, sandbox.ErrVersion))
	}
	used := t.TempDir()
	server := start(t, sandbox.Options{DataDir: used})
	refused(sandbox.Options{DataDir: used}, "in use by another sandbox")
	server.Stop()
	refused(sandbox.Options{DataDir: used, KubeVersion: "1.34"}, "could lose fields")
	must(t, os.WriteFile(filepath.Join(used, "etcd", "member", "snap", "db"), []byte(strings.Repeat("damage", 9999)), 0o600))
	refused(sandbox.Options{DataDir: used}, "may be damaged")

	for reason, file := range map[string][2]string{
		"no sandbox's data folder":  {"thesis.txt", "words"},
		"use a newer belay-sandbox": {"belay-sandbox.json", `{"formatVersion": 2}`},
		"is damaged":                {"belay-sandbox.json", `{"formatV`},
	} {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, file[0]), []byte(file[1]), 0o600))
		refused(sandbox.Options{DataDir: dir}, reason)
		kept, err := os.ReadFile(filepath.Join(dir, file[0]))
		must(t, err)
		wantEqual(t, file[1], string(kept))
	}
}

func TestFindSaysHowToInstall(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for named, hint := range map[string]string{"": "beside belay or on PATH", "/no/such/file": "BELAY_SANDBOX"} {
		t.Setenv("BELAY_SANDBOX", named)
		_, err := sandbox.Find()
		wantError(t, err, hint)
		wantEqual(t, true, errors.Is(err, sandbox.ErrNotInstalled))
	}
}

func BenchmarkTimeToReady(b *testing.B) {
	for name, offline := range map[string]bool{"full": false, "offline": true} {
		b.Run(name, func(b *testing.B) {
			options := sandbox.Options{Binary: testenv.Binary(b), Offline: offline}
			for b.Loop() {
				server, err := sandbox.Start(b.Context(), options)
				must(b, err)
				b.StopTimer()
				server.Stop()
				b.StartTimer()
			}
		})
	}
}

func BenchmarkEmptySeed(b *testing.B) {
	server := start(b, sandbox.Options{Offline: true})
	for b.Loop() {
		seed(b, server)
	}
}
