package web

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/belay-k8s/belay"
	"github.com/belay-k8s/belay/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// serve runs an editor on a namespace of its own until the test ends.
func serve(t *testing.T, adjust func(*Server)) *Server {
	t.Helper()
	client, err := belay.NewClient(testenv.Config(t), belay.Options{})
	if err != nil {
		t.Fatal(err)
	}
	s, err := Listen(client, Options{Cluster: "sandbox", Namespace: testenv.Namespace(t)})
	if err != nil {
		t.Fatal(err)
	}
	adjust(s)
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- s.Serve(ctx) }()
	t.Cleanup(func() {
		stop()
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})
	return s
}

func TestAccess(t *testing.T) {
	s := serve(t, func(*Server) {})
	address := s.listener.Addr().String()
	if !strings.HasPrefix(s.URL(), "http://127.0.0.1:") {
		t.Errorf("the address is %s", s.URL())
	}
	for _, c := range []struct {
		name, method, path, header, value, body string
		want                                    int
	}{
		{"the page needs no token", "GET", "/", "Authorization", "", "", 200},
		{"its own origin", "GET", "/api/kinds", "Origin", "http://" + address, "", 200},
		{"localhost", "GET", "/api/kinds", "Host", strings.Replace(address, "127.0.0.1", "localhost", 1), "", 200},
		{"no token", "GET", "/api/kinds", "Authorization", "", "", 401},
		{"a wrong token", "POST", "/api/save", "Authorization", "Bearer wrong", "{}", 401},
		{"a token in the query", "GET", "/api/kinds?token=" + s.token, "Authorization", "", "", 401},
		{"another name for this machine", "GET", "/", "Host", strings.Replace(address, "127.0.0.1", "example.com", 1), "", 403},
		{"another local port", "POST", "/api/save", "Origin", "http://127.0.0.1:1", "{}", 403},
		{"an opaque origin", "POST", "/api/save", "Origin", "null", "{}", 403},
		{"a save by GET", "GET", "/api/save", "Accept", "*/*", "", 405},
		{"no JSON", "POST", "/api/preview", "Accept", "*/*", "{", 400},
		{"no base", "POST", "/api/preview", "Accept", "*/*", "{}", 502},
		{"too much", "POST", "/api/preview", "Accept", "*/*", `{"text": "` + strings.Repeat("a", maxBody) + `"}`, 413},
		{"no such object", "GET", "/api/object?kind=cm&name=none", "Accept", "*/*", "", 404},
		{"a name that is a path", "GET", "/api/object?kind=cm&name=../secrets", "Accept", "*/*", "", 502},
	} {
		t.Run(c.name, func(t *testing.T) {
			request, err := http.NewRequestWithContext(t.Context(), c.method, "http://"+address+c.path, strings.NewReader(c.body))
			if err != nil {
				t.Fatal(err)
			}
			request.Header.Set("Authorization", "Bearer "+s.token)
			request.Header.Set(c.header, c.value)
			request.Host = request.Header.Get("Host")
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			body, _ := io.ReadAll(response.Body)
			if response.StatusCode != c.want || strings.Contains(string(body), s.token) {
				t.Errorf("got %d, want %d: %.200s", response.StatusCode, c.want, body)
			}
			h := response.Header
			if !strings.HasPrefix(h.Get("Content-Security-Policy"), allowNothing) || h.Get("Referrer-Policy") != "no-referrer" || h.Get("Set-Cookie") != "" {
				t.Errorf("the headers are %v", h)
			}
		})
	}
}
