package guard

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

type metrics struct {
	handler  http.Handler
	reviews  *prometheus.CounterVec
	duration *prometheus.HistogramVec
}

// newMetrics makes a registry of the server's own, so that nothing is registered when belay starts.
func newMetrics(certificateExpiry func() time.Time) *metrics {
	m := &metrics{
		reviews: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "belay_guard_reviews_total",
			Help: "Admission reviews by action and outcome. Unchecked ones were denied because the guard could not check.",
		}, []string{"action", "outcome"}),
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "belay_guard_review_duration_seconds",
			Help:    "Time taken to decide an admission review.",
			Buckets: prometheus.ExponentialBuckets(0.001, 3, 10),
		}, []string{"action"}),
	}
	// A series that starts at zero lets an alert see its first increase.
	for _, a := range []action{actionDelete, actionEvict, actionLabel} {
		for _, o := range []outcome{allowed, denied, unchecked} {
			m.reviews.WithLabelValues(string(a), string(o))
		}
	}
	expiry := prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "belay_guard_certificate_expiry_timestamp_seconds",
		Help: "When the certificate in use expires, in Unix time.",
	}, func() float64 { return float64(certificateExpiry().Unix()) })

	registry := prometheus.NewRegistry()
	registry.MustRegister(m.reviews, m.duration, expiry,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.handler = promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
	return m
}

func (m *metrics) observe(a action, o outcome, took time.Duration) {
	m.reviews.WithLabelValues(string(a), string(o)).Inc()
	m.duration.WithLabelValues(string(a)).Observe(took.Seconds())
}
