package web

import (
	"crypto/subtle"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"
)

const (
	allowNothing = "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
	// maxBody leaves room for two escaped copies of the largest object that a cluster stores.
	maxBody = 16 << 20
)

// sameOrigin turns away other sites, other local ports, and names that merely resolve to this machine.
func (s *Server) sameOrigin(next http.Handler) http.Handler {
	_, port, _ := net.SplitHostPort(s.listener.Addr().String())
	suffix := strings.TrimSuffix(":"+port, ":80") // a browser leaves out the default port
	hosts := []string{"127.0.0.1" + suffix, "localhost" + suffix}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": allowNothing, "Referrer-Policy": "no-referrer", "Cache-Control": "no-store",
			"X-Content-Type-Options": "nosniff", "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin",
		} {
			w.Header().Set(name, value)
		}
		switch origin := r.Header.Get("Origin"); {
		case !slices.Contains(hosts, r.Host):
			refuse(w, http.StatusForbidden, errors.New("this editor answers only at "+strings.Join(hosts, " and ")))
		case origin != "" && origin != "http://"+r.Host:
			refuse(w, http.StatusForbidden, errors.New("this editor answers only its own page"))
		default:
			r.Body = http.MaxBytesReader(w, r.Body, maxBody)
			next.ServeHTTP(w, r)
		}
	})
}

// withToken wants the token in a header. A cookie would go to every port of this machine.
func (s *Server) withToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+s.token)) != 1 {
			refuse(w, http.StatusUnauthorized, errors.New("this page lacks the token; open the address that belay ui printed"))
			return
		}
		next.ServeHTTP(w, r)
	})
}
