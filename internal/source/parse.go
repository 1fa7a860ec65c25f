// Package source parses manifests into documents that know where each value was written.
// It gives values no types: that takes a schema, and is left to package decode.
package source

import (
	"cmp"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/belay-k8s/belay/plan"
)

// MaxSize is the size in bytes of the largest file that Parse takes.
const MaxSize = 64 << 20

const (
	maxDepth = 200
	// maxAliased bounds what a file's aliases stand for, in bytes of text plus nodeWeight for each value.
	maxAliased = 64 << 20
	nodeWeight = 32
)

const (
	expansionHint = "Look for aliases of values that themselves hold many aliases."
	cycleHint     = "Write the value out."
)

// Unbounded reports whether a problem is one of aliases that another parser would expand without end.
func Unbounded(p plan.Problem) bool { return p.Hint == expansionHint || p.Hint == cycleHint }

// File is one input, decoded to UTF-8 with \n for line ends. Parsing Text again gives the same documents.
type File struct{ Name, Text string }

// Parse returns the objects in a YAML or JSON file, and all that is wrong with its syntax.
// An object is returned whenever it can be told which one it is, so that its other errors are found too.
func Parse(name string, data []byte) ([]*Doc, []plan.Problem) {
	file, problem := newFile(name, data)
	if problem != nil {
		return nil, []plan.Problem{*problem}
	}
	readers := readAll(split(file))
	var docs []*Doc
	var problems []plan.Problem
	aliased := 0
	for i := range readers {
		r := &readers[i]
		if aliased += r.aliased; aliased > maxAliased {
			return nil, append(problems, *refusal(plan.Source{File: name, Line: r.line, Template: r.template},
				fmt.Sprintf("The file's aliases expand to more than the limit of %d MiB.", maxAliased>>20),
				expansionHint))
		}
		docs, problems = append(docs, r.docs...), append(problems, r.problems...)
	}
	return docs, problems
}

var (
	lineEnds     = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	leadingMarks = regexp.MustCompile("(?m)^" + byteOrderMark + "+")
)

const byteOrderMark = "\ufeff"

func newFile(name string, data []byte) (*File, *plan.Problem) {
	if len(data) > MaxSize {
		return nil, refusal(plan.Source{File: name},
			fmt.Sprintf("The file is larger than the limit of %d MiB.", MaxSize>>20), "Split it into several files.")
	}
	const hint = "Save it as UTF-8, or as UTF-16 with a byte order mark."
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, refusal(plan.Source{File: name}, fmt.Sprintf("The file cannot be read as text: %v.", err), hint)
	}
	text := string(data)
	if strings.Contains(text, "\r") {
		text = lineEnds.Replace(text)
	}
	if !isText(text) {
		line := 1 + slices.IndexFunc(strings.Split(text, "\n"), func(line string) bool { return !isText(line) })
		return nil, refusal(plan.Source{File: name, Line: line}, "The file is not UTF-8 text.", hint)
	}
	if !strings.HasSuffix(text, "\n") {
		text += "\n" // as kubectl does, so that a block of text on the last line ends as any other
	}
	// Files that were joined keep their byte order marks.
	if strings.Contains(text, byteOrderMark) {
		text = leadingMarks.ReplaceAllString(text, "")
	}
	return &File{name, text}, nil
}

func isText(s string) bool { return utf8.ValidString(s) && !strings.Contains(s, "\x00") }

func refusal(at plan.Source, message, hint string) *plan.Problem {
	return &plan.Problem{Severity: plan.Error, Code: plan.CodeInvalid, Message: message, Hint: hint, Source: &at}
}

func readAll(sections []*section) []reader {
	readers := make([]reader, len(sections))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(sections)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(sections); i = int(next.Add(1)) - 1 {
				readers[i].section = sections[i]
				readers[i].read()
			}
		})
	}
	workers.Wait()
	return readers
}

// reader turns one section into documents.
type reader struct {
	*section
	docs     []*Doc
	problems []plan.Problem
	aliased  int
}

func (r *reader) read() {
	if root, ok := r.readQuickly(); ok {
		r.objects(&root)
	} else {
		r.readInFull()
	}
	// Whether a line may be shown is only known once the whole section is read.
	for _, p := range r.problems {
		*p.Source = r.place(p.Source.Line, p.Source.Column)
	}
	slices.SortStableFunc(r.problems, func(a, b plan.Problem) int { return cmp.Compare(a.Source.Line, b.Source.Line) })
}

func (r *reader) readInFull() {
	roots, failure := r.syntax()
	if failure != nil {
		r.confidential = mayHoldSecret(r.text)
		r.refuse(failure.line, failure.column, failure.message, failure.hint)
		return
	}
	for _, root := range roots {
		t := tree{reader: r}
		node, _ := t.build(root)
		if t.abandoned {
			r.confidential = r.confidential || mayHoldSecret(r.text)
			continue
		}
		r.objects(&node)
	}
}

func (r *reader) refuse(line, column int, message, hint string) *plan.Problem {
	r.problems = append(r.problems, *refusal(r.place(line, column), message, hint))
	return &r.problems[len(r.problems)-1]
}

func (r *reader) refuseAt(n *Node, message, hint string) *plan.Problem {
	return r.refuse(int(n.Line), int(n.Column), message, hint)
}
