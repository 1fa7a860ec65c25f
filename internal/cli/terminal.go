package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/belay-k8s/belay/internal/render"
)

// terminalWidth returns the width of a stream that is a terminal, and 0 for any other.
func terminalWidth(stream any) int {
	const usual = 80
	f, ok := stream.(*os.File)
	if !ok || !term.IsTerminal(int(f.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
		return width
	}
	return usual
}

// view returns the rendering options for a stream, and clears the way for printing to it.
func (a *app) view(w io.Writer) render.Options {
	a.clearProgress()
	width := terminalWidth(w)
	return render.Options{Width: width, Color: width > 0 && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

func (a *app) clearProgress() {
	if a.progress != nil {
		a.progress.Clear()
	}
}

// confirm asks a question on the terminal, and returns an error unless the answer is yes.
func (a *app) confirm(ctx context.Context, question string) error {
	if terminalWidth(a.stdin) == 0 {
		return errors.New("nothing was written: standard input is not a terminal, so there is nobody to ask; pass --yes to go ahead")
	}
	fmt.Fprintf(a.stderr, "\n%s [y/N] ", render.Safe(question))
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.stdin).ReadString('\n') // the end of input is a no
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case word := <-answer:
		if word == "y" || word == "yes" {
			return nil
		}
	case <-ctx.Done():
		fmt.Fprintln(a.stderr)
	}
	return errors.New("cancelled; nothing was written")
}

// requestLog prints a line for each request. Credentials and Secret values
// travel in headers, bodies and a URL's user part, none of which it shows.
type requestLog struct {
	next http.RoundTripper
	app  *app
}

func (l requestLog) RoundTrip(request *http.Request) (*http.Response, error) {
	start := time.Now()
	response, err := l.next.RoundTrip(request)
	outcome := "no answer"
	if err == nil {
		outcome = response.Status
	}
	l.app.clearProgress()
	fmt.Fprintf(l.app.stderr, "%s %s: %s in %s\n", request.Method, request.URL.RequestURI(), render.Safe(outcome), time.Since(start).Round(time.Millisecond))
	return response, err
}
