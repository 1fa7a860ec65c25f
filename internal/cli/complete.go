package cli

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/belay-k8s/belay"
)

// addCompletion teaches the shell the cluster's kinds, names and namespaces, and the kubeconfig's contexts.
func (a *app) addCompletion(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		if slices.Contains([]string{"edit", "blame", "delete"}, cmd.Name()) {
			cmd.ValidArgsFunction = a.completer(completeObject)
		}
	}
	// Both flags exist.
	_ = root.RegisterFlagCompletionFunc("namespace", a.completer(func(ctx context.Context, c *belay.Client, _ []string, _ string) []string {
		return names(ctx, c, "namespaces", "")
	}))
	_ = root.RegisterFlagCompletionFunc("context", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		raw, _ := a.kube.ToRawKubeConfigLoader().RawConfig()
		return slices.Sorted(maps.Keys(raw.Contexts)), cobra.ShellCompDirectiveNoFileComp
	})
}

// completer offers the candidates that fit. A shell can show no error, and must not be kept waiting.
func (a *app) completer(candidates func(ctx context.Context, c *belay.Client, args []string, typed string) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		directive := cobra.ShellCompDirectiveNoFileComp
		client, err := a.client()
		if err != nil {
			return nil, directive
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), 5*time.Second)
		defer cancel()
		words := slices.DeleteFunc(candidates(ctx, client, args, typed), func(word string) bool {
			// Some kinds allow any character in a name, and a shell's completion is no place for those.
			return !strings.HasPrefix(word, typed) || !shellWord.MatchString(word)
		})
		if len(words) > 0 && strings.HasSuffix(words[0], "/") {
			directive |= cobra.ShellCompDirectiveNoSpace
		}
		return words, directive
	}
}

var shellWord = regexp.MustCompile(`^[\w./:@+-]+$`)

func completeObject(ctx context.Context, c *belay.Client, args []string, typed string) []string {
	if len(args) > 0 && !strings.Contains(args[0], "/") {
		return names(ctx, c, args[0], "")
	}
	if kind, _, ok := strings.Cut(typed, "/"); ok {
		return names(ctx, c, kind, kind+"/")
	}
	kinds, _ := c.Kinds(ctx)
	words := make([]string, len(kinds))
	for i, kind := range kinds {
		words[i] = kind.Name + "/"
	}
	return words
}

// names returns as many names of a kind as can be listed before ctx ends.
func names(ctx context.Context, c *belay.Client, kind, prefix string) []string {
	var words []string
	for page := ""; ; {
		found, next, err := c.List(ctx, kind, "", page)
		for _, name := range found {
			words = append(words, prefix+name)
		}
		if page = next; err != nil || page == "" {
			return words
		}
	}
}
