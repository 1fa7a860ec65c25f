package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/belay-k8s/belay/bench/internal/stats"
)

func (b *bench) report(w io.Writer) {
	if len(b.peers)+len(b.sizes)+len(b.startups) == 0 {
		return
	}
	fmt.Fprintf(w, "Hardware: %s.\n", hardware())
	if b.cluster != nil {
		server := "the sandbox"
		if b.kubeconfig != "" {
			server = "a cluster on loopback"
		}
		fmt.Fprintf(w, "Server: Kubernetes %s, %s.\n", b.cluster.version, server)
		fmt.Fprintf(w, "Workload: %d objects. Times are medians, with the fastest and slowest run. Runs: %d, or %d for one Deployment.\n", b.objects, b.runs, b.runs*shortRuns)
	}
	b.reportPeers(w)
	b.reportSizes(w)
	if len(b.startups) > 0 {
		fmt.Fprintf(w, "\nSeconds until the sandbox is ready, over %d starts: %s.\n", len(b.startups), seconds(stats.Summarize(b.startups)))
	}
}

func (b *bench) reportPeers(w io.Writer) {
	var times, costs [][]string
	for _, sc := range append(slices.Clone(compared), single) {
		for _, delay := range b.delays {
			if timeRow, costRow, ok := b.compare(sc, delay); ok {
				times, costs = append(times, timeRow), append(costs, costRow)
			}
		}
	}
	table(w, slices.Concat([]string{"Seconds", "Round trip"}, b.tools, []string{"Against the faster peer", "Target"}), times)
	table(w, slices.Concat([]string{"Requests, peak memory", "Round trip"}, b.tools), costs)
}

// compare makes a row for each of the two tables, if any tool ran the scenario.
func (b *bench) compare(sc scenario, delay time.Duration) (times, costs []string, ok bool) {
	objects := b.objects
	if sc.name == single.name {
		objects = 1
	}
	times = []string{sc.title, roundTrip(delay)}
	costs = slices.Clone(times)
	var ours, peers []stats.Summary
	for _, tool := range b.tools {
		samples := b.peers[cell{sc.name, tool, objects, delay}]
		if len(samples) == 0 {
			times, costs = append(times, ""), append(costs, "")
			continue
		}
		s := stats.Summarize(samples)
		times, costs = append(times, seconds(s)), append(costs, fmt.Sprintf("%.0f, %.0f MB", s.Requests, s.Megabytes))
		if tool == belay {
			ours = append(ours, s)
		} else {
			peers = append(peers, s)
		}
	}
	var ratio, target string
	if len(ours) > 0 && len(peers) > 0 {
		speedup := ours[0].Speedup(peers)
		ratio = fmt.Sprintf("%.2f×", speedup)
		if least, ok := sc.targets[delay]; ok {
			target = verdict(fmt.Sprintf("%g×", least), speedup >= least)
		}
	}
	return append(times, ratio, target), costs, len(ours)+len(peers) > 0
}

func (b *bench) reportSizes(w io.Writer) {
	var rows [][]string
	for _, sc := range compared {
		few := b.sizes[cell{sc.name, belay, b.objects, b.delays[0]}]
		many := b.sizes[cell{sc.name, belay, b.objects * scaleFactor, b.delays[0]}]
		if len(few) == 0 || len(many) == 0 {
			continue
		}
		small, large := stats.Summarize(few), stats.Summarize(many)
		ratio := large.Seconds / small.Seconds
		rows = append(rows, []string{
			sc.title, roundTrip(b.delays[0]), seconds(small), seconds(large),
			fmt.Sprintf("%.2f×", ratio), verdict(fmt.Sprintf("at most %d×", scaleTarget), ratio <= scaleTarget),
			fmt.Sprintf("%.0f MB, %.0f MB", small.Megabytes, large.Megabytes),
			verdict(fmt.Sprintf("under %d MB", scaleMegabytes), large.Megabytes < scaleMegabytes),
		})
	}
	table(w, []string{
		"Seconds, belay alone", "Round trip", fmt.Sprint(b.objects, " objects"), fmt.Sprint(b.objects*scaleFactor, " objects"),
		"Ratio", "Target", "Peak memory", "Target",
	}, rows)
}

func table(w io.Writer, header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(w, "\n| %s |\n|%s\n", strings.Join(header, " | "), strings.Repeat("---|", len(header)))
	for _, row := range rows {
		fmt.Fprintf(w, "| %s |\n", strings.Join(row, " | "))
	}
}

func seconds(s stats.Summary) string {
	return fmt.Sprintf("%#.3g (%#.3g–%#.3g)", s.Seconds, s.Fastest, s.Slowest)
}

func roundTrip(delay time.Duration) string {
	if delay == 0 {
		return "loopback"
	}
	return fmt.Sprintf("%g ms", float64(delay)/float64(time.Millisecond))
}

func verdict(target string, met bool) string {
	if met {
		return target + ", met"
	}
	return target + ", **missed**"
}

// hardware names the processor only where Linux tells it.
func hardware() string {
	text := fmt.Sprintf("%d cores, %s/%s", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	info, _ := os.ReadFile("/proc/cpuinfo")
	if match := regexp.MustCompile(`(?m)^model name\s*: (.+)$`).FindSubmatch(info); match != nil {
		text += ", " + string(match[1])
	}
	return text
}
