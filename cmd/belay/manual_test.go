package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/belay-k8s/belay/internal/cli"
)

// help parses a command line and returns its help, without running the command.
func help(args []string) (string, error) {
	var stdout, stderr strings.Builder
	// In front and with its value, --help cannot be taken for another flag's.
	if cli.Main(slices.Concat([]string{"belay", "--help=true"}, args), strings.NewReader(""), &stdout, &stderr) != 0 {
		return "", fmt.Errorf("%s", strings.TrimSpace(stderr.String()))
	}
	return stdout.String(), nil
}

// section returns the lines under a heading of a help text.
func section(help, heading string) string {
	_, rest, _ := strings.Cut(help, "\n"+heading+":\n")
	body, _, _ := strings.Cut(rest, "\n\n")
	return body
}

func subcommands(help string) []string {
	var names []string
	for line := range strings.Lines(section(help, "Available Commands")) {
		names = append(names, strings.Fields(line)[0])
	}
	return names
}

// invocation matches belay where a shell or a CI file would run it, up to the end of that command.
var invocation = regexp.MustCompile(`(?m)(?:^[ \t]*(?:\$ |(?:- )?run: |if |! )?|[|;&(] *)` +
	`(?:\w+=(?:"[^"]*"|\S*) +)*(?:kubectl |[\w.~/]*/)?belay +((?:"[^"\n]*"|'[^'\n]*'|[^|;&<>)#\n])+)`)

func commandLines(text string) []string {
	var lines []string
	for _, match := range invocation.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", " "), -1) {
		// In the output of blame, belay is a writer's name in the margin.
		if !strings.Contains(match[1], "│") {
			lines = append(lines, strings.TrimSpace(match[1]))
		}
	}
	return lines
}

// check returns what is wrong with the arguments of a belay command line.
func check(line string) error {
	args, err := shellquote.Split(line)
	if err != nil {
		return err
	}
	if _, err := help(args); err != nil {
		return err
	}
	// Help passes over a subcommand that does not exist.
	for i, word := range args {
		text, _ := help(args[:i])
		names := subcommands(text)
		if len(names) == 0 || strings.HasPrefix(word, "-") {
			break
		}
		if !slices.Contains(names, word) && word != "help" {
			return fmt.Errorf("%s is not one of %s", word, strings.Join(names, ", "))
		}
	}
	return nil
}

func TestCheckOfCommandLines(t *testing.T) {
	for text, faulty := range map[string]bool{
		`belay plan -f a.yaml -o json | jq '.objects'`:              false,
		`$ kubectl belay guard manifests --image "a b" > out  # ok`: false,
		`belay paln -f a.yaml`:                                      true,
		`belay guard manifest`:                                      true,
		`helm template x | bin/belay apply -f - --yess`:             true,
		`A="b c" belay diff -f`:                                     true,
		"  - run: belay plan \\\n    -o yaml":                       true,
	} {
		lines := commandLines(text)
		if len(lines) != 1 {
			t.Errorf("%s: found %q, want one command line", text, lines)
		} else if err := check(lines[0]); (err != nil) != faulty {
			t.Errorf("%s: got %v, want a fault: %t", text, err, faulty)
		}
	}
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	for queue := [][]string{nil}; len(queue) > 0; queue = queue[1:] {
		path := queue[0]
		text, err := help(path)
		if err != nil {
			t.Fatal(err)
		}
		examples := commandLines(section(text, "Examples"))
		if !slices.ContainsFunc(examples, func(line string) bool { return strings.HasPrefix(line, strings.Join(path, " ")) }) {
			t.Errorf("the help of %q has no example of it", path)
		}
		for _, line := range examples {
			if err := check(line); err != nil {
				t.Errorf("the help of %q: belay %s: %v", path, line, err)
			}
		}
		for _, name := range subcommands(text) {
			// Cobra writes the help of these.
			if name != "help" && name != "completion" {
				queue = append(queue, append(slices.Clone(path), name))
			}
		}
	}
}

func TestManualNamesRealCommandsAndFlags(t *testing.T) {
	fenced := regexp.MustCompile("(?ms)^ *```[^\n]*\n(.*?)^ *```")
	checked := 0
	for _, pattern := range []string{"*.md", "docs/*.md", "examples/*.md"} {
		pages, _ := filepath.Glob(filepath.Join("..", "..", pattern)) // the pattern is well formed
		for _, page := range pages {
			text, err := os.ReadFile(page)
			if err != nil {
				t.Fatal(err)
			}
			for _, block := range fenced.FindAllStringSubmatch(string(text), -1) {
				for _, line := range commandLines(block[1]) {
					checked++
					if err := check(line); err != nil {
						t.Errorf("%s: belay %s: %v", page, line, err)
					}
				}
			}
		}
	}
	if checked == 0 {
		t.Error("the manual has no command lines")
	}
}
