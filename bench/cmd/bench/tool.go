package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/belay-k8s/belay/bench/internal/stats"
	"github.com/belay-k8s/belay/bench/internal/workload"
)

const (
	belay   = "belay"
	kubectl = "kubectl"
	flux    = "flux-ssa"
)

var toolNames = []string{belay, kubectl, flux}

// A tool is a program that plans and applies a folder, given as its last argument.
type tool struct {
	plan, apply []string
	// changed captures the name of each object that the output of a plan calls changed.
	changed *regexp.Regexp
	// changedStatus is the exit status of a plan that has changes.
	changedStatus int
}

var tools = map[string]tool{
	belay: {
		plan:    []string{"plan", "-f"},
		apply:   []string{"apply", "--yes", "-f"},
		changed: regexp.MustCompile(`\b(` + workload.NamePattern + `)(?:[\s,;]|$)`),
	},
	kubectl: {
		plan:          []string{"diff", "--server-side", "--concurrency", "16", "-f"},
		apply:         []string{"apply", "--server-side", "-f"},
		changed:       regexp.MustCompile(`(?m)^\+\+\+ .*\.(` + workload.NamePattern + `)\s`),
		changedStatus: 1,
	},
	flux: {
		plan:    []string{"plan"},
		apply:   []string{"apply"},
		changed: regexp.MustCompile(`(?m)/(` + workload.NamePattern + `) (?:configured|created)$`),
	},
}

// named lists the objects that a plan's output calls changed, in order of name.
func (t tool) named(output []byte) []string {
	var names []string
	for _, match := range t.changed.FindAllSubmatch(output, -1) {
		names = append(names, string(match[1]))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// command is a site's tool under the meter, with a home of its own and none of the user's settings.
func (b *bench) command(ctx context.Context, s *site, sc scenario, delay time.Duration, reading string) *exec.Cmd {
	program, args := filepath.Join(b.beside, s.tool), tools[s.tool].plan
	if s.tool == belay {
		program = b.belay
	}
	if sc.writes {
		args = tools[s.tool].apply
	}
	cmd := exec.CommandContext(ctx, filepath.Join(b.beside, "meter"), slices.Concat([]string{reading, program}, args, []string{s.dir})...)
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"TMPDIR=" + b.dir,
		"HOME=" + filepath.Join(b.dir, "home", s.tool),
		"KUBECONFIG=" + b.kubeconfigs[delay],
		"BELAY_SANDBOX=" + b.sandbox,
	}
	return cmd
}

// invoke runs a site's tool once, and returns its cost and output.
func (b *bench) invoke(ctx context.Context, s *site, sc scenario, delay time.Duration) (stats.Sample, []byte, error) {
	// A file, unlike a pipe, needs no reader to compete with the tool for a core.
	file, err := os.Create(filepath.Join(b.dir, "output"))
	if err != nil {
		return stats.Sample{}, nil, err
	}
	defer file.Close()
	reading := filepath.Join(b.dir, "reading")
	cmd := b.command(ctx, s, sc, delay, reading)
	cmd.Stdout, cmd.Stderr = file, file
	if err := cmd.Run(); cmd.ProcessState == nil || ctx.Err() != nil {
		return stats.Sample{}, nil, errors.Join(context.Cause(ctx), err)
	}
	output, err := os.ReadFile(file.Name())
	if err != nil {
		return stats.Sample{}, nil, err
	}
	want := 0
	if sc.changes && !sc.writes {
		want = tools[s.tool].changedStatus
	}
	if got := cmd.ProcessState.ExitCode(); got != want {
		return stats.Sample{}, nil, fmt.Errorf("exit status %d, not %d, after:\n%s", got, want, output[max(0, len(output)-2000):])
	}
	sample, err := readMeter(reading)
	return sample, output, err
}

func readMeter(path string) (stats.Sample, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return stats.Sample{}, err
	}
	var nanoseconds, peak float64
	_, err = fmt.Sscan(string(text), &nanoseconds, &peak)
	return stats.Sample{Seconds: nanoseconds / 1e9, Megabytes: peak / 1e6}, err
}
