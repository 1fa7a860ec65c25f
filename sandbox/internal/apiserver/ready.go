package apiserver

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
)

const readyTimeout = 2 * time.Minute

// WaitReady returns once the server passes its own readiness checks and has made the namespaces
// that every cluster has.
func (s *Server) WaitReady(ctx context.Context) error {
	client, err := kubernetes.NewForConfig(s.Loopback)
	if err != nil {
		return err
	}
	var unready error
	err = wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, readyTimeout, true, func(ctx context.Context) (bool, error) {
		if unready = s.hasSystemNamespaces(); unready == nil {
			unready = client.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
		}
		return unready == nil, nil
	})
	if err != nil {
		return fmt.Errorf("the API server was not ready in %s: %w", readyTimeout, unready)
	}
	return nil
}

func (s *Server) hasSystemNamespaces() error {
	for _, name := range []string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic, "kube-node-lease"} {
		if _, err := s.Informers.Core().V1().Namespaces().Lister().Get(name); err != nil {
			return err
		}
	}
	return nil
}
