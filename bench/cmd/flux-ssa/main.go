// Command flux-ssa plans or applies a folder of manifests with Flux's pkg/ssa,
// and prints a line for each object.
//
//	KUBECONFIG=FILE flux-ssa plan|apply FOLDER
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/normalize"
	"github.com/fluxcd/pkg/ssa/utils"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const concurrency = 16

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "flux-ssa:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) != 2 || (args[0] != "plan" && args[0] != "apply") {
		return errors.New("usage: KUBECONFIG=FILE flux-ssa plan|apply FOLDER")
	}
	objects, err := read(args[1])
	if err != nil {
		return err
	}
	manager, err := connect()
	if err != nil {
		return err
	}
	verb := plan
	if args[0] == "apply" {
		verb = apply
	}
	changes, err := verb(ctx, manager, objects)
	if err != nil {
		return err
	}
	_, err = fmt.Println(changes)
	return err
}

func read(dir string) ([]*unstructured.Unstructured, error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var all []*unstructured.Unstructured
	for _, file := range files {
		text, err := os.ReadFile(filepath.Join(dir, file.Name()))
		if err != nil {
			return nil, err
		}
		objects, err := utils.ReadObjects(bytes.NewReader(text))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name(), err)
		}
		all = append(all, objects...)
	}
	return all, normalize.UnstructuredList(all)
}

func connect() (*ssa.ResourceManager, error) {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return nil, err
	}
	config.QPS = -1 // No limit on the client's side.
	kube, err := client.New(config, client.Options{})
	if err != nil {
		return nil, err
	}
	poller := polling.NewStatusPoller(kube, kube.RESTMapper(), polling.Options{})
	manager := ssa.NewResourceManager(kube, poller, ssa.Owner{Field: "kustomize-controller", Group: "kustomize.toolkit.fluxcd.io"})
	manager.SetConcurrency(concurrency)
	return manager, nil
}

// apply makes the call that kustomize-controller makes.
func apply(ctx context.Context, manager *ssa.ResourceManager, objects []*unstructured.Unstructured) (*ssa.ChangeSet, error) {
	return manager.ApplyAllStaged(ctx, objects, ssa.DefaultApplyOptions())
}

// plan runs the library's Diff, which takes one object, as concurrently as apply checks for drift.
func plan(ctx context.Context, manager *ssa.ResourceManager, objects []*unstructured.Unstructured) (*ssa.ChangeSet, error) {
	changes := &ssa.ChangeSet{Entries: make([]ssa.ChangeSetEntry, len(objects))}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrency)
	for i, object := range objects {
		group.Go(func() error {
			entry, _, _, err := manager.Diff(ctx, object, ssa.DefaultDiffOptions())
			if err == nil {
				changes.Entries[i] = *entry
			}
			return err
		})
	}
	return changes, group.Wait()
}
