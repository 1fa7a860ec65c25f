package loopback

import (
	"context"
	"errors"
	"net"
	"os"
	"testing"
)

// The next dialer only records, so no test sends anything anywhere.
func TestOnly(t *testing.T) {
	for address, want := range map[string]string{
		"127.0.0.1:443":             "127.0.0.1:443",
		"127.9.9.9:443":             "127.9.9.9:443",
		"[::1]:443":                 "[::1]:443",
		"LocalHost:8443":            "127.0.0.1:8443",
		"192.0.2.1:443":             "",
		"[2001:db8::1]:443":         "",
		"[::ffff:192.0.2.1]:443":    "",
		"0.0.0.0:443":               "",
		":443":                      "",
		"example.com:443":           "",
		"localhost.example.com:443": "",
		"127.0.0.1.example.com:443": "",
		"127.0.0.1":                 "",
	} {
		dialled := ""
		_, err := Only(func(_ context.Context, _, address string) (net.Conn, error) {
			dialled = address
			return nil, nil
		})(t.Context(), "tcp", address)
		if dialled != want || errors.Is(err, ErrRefused) != (want == "") {
			t.Errorf("%s: dialled %q with error %v, want %q", address, dialled, err, want)
		}
	}
}

func TestNever(t *testing.T) {
	if _, err := Never(t.Context(), "tcp", "127.0.0.1:443"); !errors.Is(err, ErrRefused) {
		t.Errorf("got %v", err)
	}
}

func TestForgetProxies(t *testing.T) {
	names := []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"}
	for _, name := range names {
		t.Setenv(name, "http://127.0.0.1:1")
	}
	if err := ForgetProxies(); err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		if os.Getenv(name) != "" {
			t.Errorf("%s is still set", name)
		}
	}
}
