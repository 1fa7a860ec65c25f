package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

type options struct {
	belay, sandbox, kubeconfig, workload string
	// beside is the folder of this program, the peers and the meter.
	beside           string
	objects, runs    int
	scenarios, tools []string
	delays           []time.Duration
}

func parseOptions(args []string) (options, error) {
	var o options
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.StringVar(&o.belay, "belay", "bin/belay", "the belay `program`")
	flags.StringVar(&o.sandbox, "sandbox", "bin/belay-sandbox", "the belay-sandbox `program`")
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "use the throwaway cluster in this `file`, on loopback, in place of a sandbox")
	flags.StringVar(&o.workload, "workload", "", "only write the workload, to base and changed in this `folder`")
	flags.IntVar(&o.objects, "objects", 1000, "the number of objects")
	flags.IntVar(&o.runs, "runs", 3, "the number of runs behind each median")
	scenarios := flags.String("scenarios", strings.Join(scenarioNames, ","), "what to measure")
	tools := flags.String("tools", strings.Join(toolNames, ","), "the tools to run")
	delays := flags.String("delays", "0,20ms", "the round trips to add")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	if flags.NArg() > 0 {
		return o, fmt.Errorf("unexpected argument %q: lists take commas, not spaces", flags.Arg(0))
	}
	if o.objects < 1 || o.runs < 1 {
		return o, errors.New("-objects and -runs must be at least 1")
	}
	self, selfErr := os.Executable()
	o.beside = filepath.Dir(self)
	var scenariosErr, toolsErr, delaysErr error
	o.scenarios, scenariosErr = choose("-scenarios", *scenarios, scenarioNames)
	o.tools, toolsErr = choose("-tools", *tools, toolNames)
	o.delays, delaysErr = parseDelays(*delays)
	return o, errors.Join(selfErr, scenariosErr, toolsErr, delaysErr)
}

// choose returns the known names that the list holds, in their known order.
func choose(flag, list string, known []string) ([]string, error) {
	names := strings.Split(list, ",")
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("%s: %q is not one of %s", flag, name, strings.Join(known, ", "))
		}
	}
	return among(known, names), nil
}

func among(names, allowed []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(allowed, name) })
}

func parseDelays(list string) ([]time.Duration, error) {
	var delays []time.Duration
	for text := range strings.SplitSeq(list, ",") {
		delay, err := time.ParseDuration(text)
		if err != nil || delay < 0 {
			return nil, fmt.Errorf("-delays: %q is not a round trip such as 0 or 20ms", text)
		}
		delays = append(delays, delay)
	}
	slices.Sort(delays)
	return slices.Compact(delays), nil
}
