package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

const (
	// The server is quiet once it uses less than quietCores over quietFor, the reading of its metrics included.
	quietCores = 0.3
	quietFor   = 250 * time.Millisecond
	quietLimit = 20 * time.Second
)

// notTheTools holds the values of labels that mark a request as made by the control plane or the harness.
var notTheTools = map[string][]string{
	"verb":        {"WATCH"},
	"resource":    {"endpoints", "endpointslices", "events", "ipaddresses", "leases", "servicecidrs"},
	"subresource": {"/healthz", "/livez", "/readyz", "/metrics"},
}

// usage is what the server has done since it started.
type usage struct {
	at                   time.Time
	cpuSeconds, requests float64
}

// observe waits for the server to go quiet, calls work, and counts the requests that it made.
func (c *cluster) observe(ctx context.Context, work func() error) (float64, error) {
	before, err := c.settle(ctx)
	if err != nil {
		return 0, err
	}
	if err := work(); err != nil {
		return 0, err
	}
	after, err := c.usage(ctx)
	return after.requests - before.requests, err
}

func (c *cluster) settle(ctx context.Context) (usage, error) {
	last, err := c.usage(ctx)
	if err != nil {
		return last, err
	}
	for deadline := time.Now().Add(quietLimit); time.Now().Before(deadline); {
		time.Sleep(quietFor)
		now, err := c.usage(ctx)
		if err != nil || now.cpuSeconds-last.cpuSeconds < quietCores*now.at.Sub(last.at).Seconds() {
			time.Sleep(quietFor / 2) // For the garbage of that reading to be collected, on both sides.
			return now, err
		}
		last = now
	}
	log.Printf("the server is still busy after %s, so the next time may be too high", quietLimit)
	return last, nil
}

func (c *cluster) usage(ctx context.Context) (usage, error) {
	text, err := c.discovery.RESTClient().Get().AbsPath("/metrics").
		SetHeader("Accept", "text/plain").SetHeader("Accept-Encoding", "identity").DoRaw(ctx)
	if err != nil {
		return usage{}, fmt.Errorf("reading the server's /metrics: %w", err)
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(text))
	if err != nil {
		return usage{}, err
	}
	return usage{time.Now(), total(families["process_cpu_seconds_total"]), total(families["apiserver_request_total"])}, nil
}

func total(family *dto.MetricFamily) (sum float64) {
	for _, metric := range family.GetMetric() {
		if !slices.ContainsFunc(metric.GetLabel(), func(label *dto.LabelPair) bool {
			return slices.Contains(notTheTools[label.GetName()], label.GetValue())
		}) {
			sum += metric.GetCounter().GetValue()
		}
	}
	return sum
}
