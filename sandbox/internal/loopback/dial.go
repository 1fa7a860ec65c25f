// Package loopback keeps the API server's outgoing connections on this machine.
package loopback

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
)

// ErrRefused marks a connection that was never attempted.
var ErrRefused = errors.New("the sandbox refuses to dial")

// DialFunc opens a connection, as net.Dialer.DialContext does.
type DialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// Only returns a dialer that passes loopback addresses to next and refuses all others.
// It looks up no name, because a lookup would itself leave the machine.
func Only(next DialFunc) DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		host, port, err := net.SplitHostPort(address)
		if err != nil {
			return nil, fmt.Errorf("%w %s: %w", ErrRefused, address, err)
		}
		if strings.EqualFold(host, "localhost") {
			host = "127.0.0.1"
		}
		if ip, err := netip.ParseAddr(host); err != nil || !ip.IsLoopback() {
			return nil, fmt.Errorf("%w %s: it reaches only localhost and loopback addresses", ErrRefused, address)
		}
		return next(ctx, network, net.JoinHostPort(host, port))
	}
}

// Never refuses every address.
func Never(_ context.Context, _, address string) (net.Conn, error) {
	return nil, fmt.Errorf("%w %s: it is offline", ErrRefused, address)
}

// ForgetProxies clears the proxy variables, since a proxy on loopback would carry a request to any host.
// net/http reads them once, so call it before the first request.
func ForgetProxies() error {
	var errs []error
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"} {
		errs = append(errs, os.Unsetenv(name), os.Unsetenv(strings.ToLower(name)))
	}
	return errors.Join(errs...)
}
