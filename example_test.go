package belay_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/belay-k8s/belay"
	"github.com/belay-k8s/belay/manifest"
)

// A plan in the sandbox needs no cluster, only belay-sandbox on PATH.
func ExampleClient_Plan() {
	const before = `
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {mode: slow, country: se}
`
	const after = `
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {country: no}
`
	client, err := belay.NewClient(nil, belay.Options{Namespace: "shop"})
	if err != nil {
		log.Fatal(err)
	}
	proposal, err := client.Plan(context.Background(), manifest.Parse("new.yaml", []byte(after)), belay.PlanOptions{
		Sandbox: &belay.Sandbox{Previous: manifest.Parse("old.yaml", []byte(before))},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, object := range proposal.Plan.Objects {
		fmt.Println(object.Action, object.Ref)
		for _, change := range object.Changes {
			fmt.Println(change.Op, change.Path, change.Before, change.After)
		}
	}
	// Output:
	// update ConfigMap shop/settings
	// change data.country se no
	// remove data.mode slow <nil>
}

func ExampleClient_Apply() {
	ctx := context.Background()
	config, err := clientcmd.BuildConfigFromFlags("", clientcmd.RecommendedHomeFile)
	if err != nil {
		log.Fatal(err)
	}
	client, err := belay.NewClient(config, belay.Options{Namespace: "shop"})
	if err != nil {
		log.Fatal(err)
	}
	input, err := manifest.Load(ctx, manifest.Input{Files: []string{"manifests"}, Recursive: true})
	if err != nil {
		log.Fatal(err)
	}
	proposal, err := client.Plan(ctx, input, belay.PlanOptions{Prune: "shop"})
	if err != nil {
		log.Fatal(err)
	}

	report, err := client.Apply(ctx, proposal, belay.ApplyOptions{Wait: true})
	if errors.Is(err, belay.ErrBlocked) {
		for _, object := range proposal.Plan.Objects {
			for _, problem := range object.Problems {
				fmt.Println(object.Ref, problem.Severity, problem.Message)
			}
		}
		return
	}
	for _, result := range report.Results {
		fmt.Println(result.Object, result.State, result.Message)
	}
}
