package manifest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"
)

func isURL(name string) bool {
	return strings.HasPrefix(name, "http://") || strings.HasPrefix(name, "https://")
}

var urlSecrets = regexp.MustCompile(`(//)[^/]*@|[?#].*`)

// urlName leaves out the user and the query, which may hold a token, since plans are passed around.
func urlName(address string) string { return urlSecrets.ReplaceAllString(address, "$1") }

var client = &http.Client{
	Timeout: 2 * time.Minute,
	CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if earlier[0].URL.Scheme == "https" && next.URL.Scheme != "https" {
			return errors.New("it redirects from https to http")
		}
		if len(earlier) >= 10 {
			return errors.New("it redirects too often")
		}
		return nil
	},
}

func fetch(ctx context.Context, address string) (*Set, error) {
	name := urlName(address)
	failed := func(err error) (*Set, error) {
		if withAddress := (*url.Error)(nil); errors.As(err, &withAddress) {
			err = withAddress.Err
		}
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return failed(err)
	}
	response, err := client.Do(request)
	if err != nil {
		return failed(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return failed(fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode)))
	}
	set, err := read(name, response.Body)
	if err == nil && len(set.Documents) == 0 && strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") {
		return failed(errors.New("it is a web page; use the address of the raw file"))
	}
	return set, err
}
