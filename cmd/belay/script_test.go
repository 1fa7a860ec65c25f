package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/belay-k8s/belay/internal/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(stopping{m}, map[string]func(){"belay": main, "kubectl-belay": main})
}

// stopping stops the package's sandbox before testscript exits.
type stopping struct{ *testing.M }

func (m stopping) Run() int {
	defer testenv.Stop()
	return m.M.Run()
}

// TestScript runs the scenarios side by side. testdata/README.md describes their commands.
func TestScript(t *testing.T) { runScripts(t, "script") }

// TestAlone runs afterwards, with a scenario that breaks the cluster for everybody.
func TestAlone(t *testing.T) { runScripts(t, "alone") }

func runScripts(t *testing.T, folder string) {
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", folder), RequireUniqueNames: true, Setup: setup,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"as":       command(3, (*script).as),
			"capture":  command(2, (*script).capture),
			"crd":      command(2, (*script).crd),
			"deny":     command(5, (*script).deny),
			"encode":   command(2, (*script).encode),
			"exits":    command(2, (*script).exits),
			"export":   command(2, (*script).export),
			"gone":     command(1, (*script).gone),
			"identity": command(2, (*script).identity),
			"json":     command(3, (*script).json),
			"live":     command(1, (*script).live),
			"mode":     command(2, (*script).mode),
			"mutate":   command(4, (*script).mutate),
			"remember": command(3, (*script).remember),
			"seeded":   command(1, (*script).seeded),
			"serve":    command(0, (*script).serve),
			"silent":   command(1, (*script).silent),
			"swap":     command(3, (*script).swap),
		},
	})
}

// script is a running scenario.
type script struct {
	*testscript.TestScript
	t testing.TB
}

type testKey struct{}

// command adapts a method that takes at least so many arguments.
func command(least int, run func(*script, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < least {
			ts.Fatalf("this command takes no ! and at least %d arguments; see testdata/README.md", least)
		}
		run(&script{ts, ts.Value(testKey{}).(testing.TB)}, args)
	}
}

// setup gives a scenario a namespace, a kubeconfig that starts there, and a home in its own folder.
func setup(env *testscript.Env) error {
	t := env.T().(testing.TB)
	namespace, home := testenv.Namespace(t), filepath.Join(env.WorkDir, ".home")
	kubeconfig := filepath.Join(home, "kubeconfig")
	testdata, err := filepath.Abs("testdata")
	if err != nil {
		return err
	}
	env.Values[testKey{}] = t
	env.Vars = append(env.Vars,
		"NS="+namespace, "KUBECONFIG="+kubeconfig, "BELAY_SANDBOX="+testenv.Binary(t), "TESTDATA="+testdata,
		"HOME="+home, "USERPROFILE="+home, "LocalAppData="+home,
		// The race detector would otherwise sleep for a second at the end of each command.
		"GORACE=atexit_sleep_ms=0 "+os.Getenv("GORACE"),
	)
	if err := fillIn(env.WorkDir, "NS", namespace); err != nil {
		return err
	}
	config, err := clientcmd.LoadFromFile(testenv.Kubeconfig(t))
	if err != nil {
		return err
	}
	if err := clientcmd.ResolveLocalPaths(config); err != nil {
		return err
	}
	config.Contexts[config.CurrentContext].Namespace = namespace
	return clientcmd.WriteToFile(*config, kubeconfig)
}

// fillIn replaces ${name} in every file under a folder.
func fillIn(folder, name, value string) error {
	return filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return os.WriteFile(path, []byte(strings.ReplaceAll(string(text), "${"+name+"}", value)), 0o600)
	})
}
