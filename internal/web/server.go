// Package web is the editor that belay ui serves: a page, and a JSON API over the library.
//
// It keeps no state. An edit lives in the page, and comes back whole with each preview and save.
package web

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"io/fs"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/belay-k8s/belay"
)

var (
	//go:embed static
	static embed.FS
	// bundle holds CodeMirror if npm built it before Go built this package.
	//go:embed all:bundle
	bundle embed.FS

	//go:embed page.html
	pageSource string
	page       = template.Must(template.New("page").Parse(pageSource))
)

const editorFile = "bundle/editor.js"

// Options configure a Server.
type Options struct {
	// Port is on 127.0.0.1. Zero picks a free one.
	Port int
	// Cluster names the cluster on the page, and Namespace is the one that it starts in.
	Cluster, Namespace string
}

// Server serves the editor to whoever has its token, with the rights of its client.
type Server struct {
	client   *belay.Client
	options  Options
	listener net.Listener
	token    string
	bundle   fs.FS
}

// Listen takes the port. Requests are answered once Serve is called.
func Listen(client *belay.Client, options Options) (*Server, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(options.Port)))
	if err != nil {
		return nil, err
	}
	return &Server{client: client, options: options, listener: listener, token: rand.Text(), bundle: bundle}, nil
}

// URL is the page's address. The token is in the fragment, which a browser sends to no server.
func (s *Server) URL() string { return fmt.Sprintf("http://%s/#token=%s", s.listener.Addr(), s.token) }

// Serve answers requests until the context ends, and then lets saves that are under way finish.
func (s *Server) Serve(ctx context.Context) error {
	const headerLimit, grace = 32 << 10, 10 * time.Second
	server := &http.Server{
		Handler: s.handler(), MaxHeaderBytes: headerLimit, ReadHeaderTimeout: grace, IdleTimeout: time.Minute,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(s.listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	last, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	if err := server.Shutdown(last); err != nil {
		return errors.New("stopped during a request; if that was a save, look at the object to see whether it happened")
	}
	return nil
}

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.page)
	mux.Handle("GET /static/{file}", http.FileServerFS(static))
	mux.Handle("GET /"+editorFile, http.FileServerFS(s.bundle))
	for pattern, call := range map[string]endpoint{
		"GET /api/session": s.session, "GET /api/kinds": s.kinds, "GET /api/names": s.names, "GET /api/object": s.object,
		"POST /api/preview": s.preview, "POST /api/save": s.save,
	} {
		mux.Handle(pattern, s.withToken(call))
	}
	return s.sameOrigin(mux)
}

func (s *Server) hasEditor() bool {
	_, err := fs.Stat(s.bundle, editorFile)
	return err == nil
}

func (s *Server) page(w http.ResponseWriter, _ *http.Request) {
	// CodeMirror adds a style sheet of its own.
	nonce := rand.Text()
	w.Header().Set("Content-Security-Policy", fmt.Sprintf(
		"%s; script-src 'self'; style-src 'self' 'nonce-%s'; img-src 'self'; connect-src 'self'; require-trusted-types-for 'script'", allowNothing, nonce))
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	data := map[string]string{"Nonce": nonce}
	if s.hasEditor() {
		data["Editor"] = "/" + editorFile
	}
	_ = page.Execute(w, data) // only a browser that has gone can fail this
}
