package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"k8s.io/client-go/rest"
)

// Item is an object to seed, with the resource that it belongs to.
type Item struct {
	Group    string         `json:"group"`
	Resource string         `json:"resource"`
	Object   map[string]any `json:"object"`
}

// Refusal says why the item at Index was not stored.
type Refusal struct {
	Index  int    `json:"index"`
	Reason string `json:"reason"`
}

// Seed creates or overwrites the items in an offline sandbox's storage as they are, with no validation
// or admission. It returns once they, and all that was written through the API before, are in effect:
// CRDs are served and admission policies are enforced. With no items it only waits for that.
func (s *Server) Seed(ctx context.Context, items []Item) ([]Refusal, error) {
	refusals, err := s.seed(ctx, items)
	if err != nil {
		return nil, fmt.Errorf("cannot seed the sandbox: %w", err)
	}
	return refusals, nil
}

func (s *Server) seed(ctx context.Context, items []Item) ([]Refusal, error) {
	body, err := json.Marshal(map[string]any{"items": items})
	if err != nil {
		return nil, err
	}
	client, err := rest.HTTPClientFor(s.Config)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.Config.Host+"/belay/seed", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	switch {
	case err != nil:
		return nil, err
	case response.StatusCode == http.StatusNotFound:
		return nil, errors.New("it is not offline")
	case response.StatusCode != http.StatusOK:
		return nil, errors.New(string(bytes.TrimSpace(body)))
	}
	var answer struct{ Refused []Refusal }
	err = json.Unmarshal(body, &answer)
	return answer.Refused, err
}
