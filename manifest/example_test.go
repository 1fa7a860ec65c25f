package manifest_test

import (
	"fmt"

	"github.com/belay-k8s/belay/manifest"
)

func ExampleParse() {
	set := manifest.Parse("shop.yaml", []byte(`apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: shop}
data:
  mode: fast
  mode: slow
`))
	for _, d := range set.Documents {
		fmt.Println(d.Ref(), "at", d.Source())
	}
	for _, p := range set.Problems {
		fmt.Printf("%s: %s\n", p.Source, p.Message)
	}
	// Output:
	// ConfigMap shop/settings at shop.yaml:1
	// shop.yaml:6:3: data.mode is set twice, here and at shop.yaml:5.
}
