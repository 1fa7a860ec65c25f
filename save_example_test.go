package belay_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/belay-k8s/belay"
)

func ExampleClient_Save() {
	ctx := context.Background()
	config, err := clientcmd.BuildConfigFromFlags("", clientcmd.RecommendedHomeFile)
	if err != nil {
		log.Fatal(err)
	}
	client, err := belay.NewClient(config, belay.Options{})
	if err != nil {
		log.Fatal(err)
	}
	edit, err := client.Open(ctx, "configmap", "shop", "settings", belay.OpenOptions{})
	if err != nil {
		log.Fatal(err)
	}
	edit.Text = strings.Replace(edit.Text, "mode: slow", "mode: fast", 1)

	result, err := client.Save(ctx, edit)
	if len(result.Conflicts) > 0 {
		edit.Resolutions = map[string]belay.Side{}
		for _, c := range result.Conflicts {
			fmt.Printf("%s set %s to %s; keeping that\n", c.Writer, c.Path, c.Theirs)
			edit.Resolutions[c.ID] = belay.Theirs
		}
		result, err = client.Save(ctx, edit)
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.State)
}
