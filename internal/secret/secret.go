// Package secret keeps a Secret's values out of plans, reports and messages. Key names show.
package secret

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/kinds"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/plan"
)

// What stands in place of a value. Old and New tell the two sides of a changed one apart.
const (
	Hidden = "(hidden)"
	Old    = "(hidden, old)"
	New    = "(hidden, new)"
)

// Is reports whether the reference names a Secret.
func Is(ref plan.Ref) bool { return object.GroupKind(ref) == kinds.Secret }

// Holds reports whether the value at a path of a Secret is secret: its data, or an
// annotation in which a tool such as kubectl keeps a copy of the manifest.
func Holds(path fieldpath.Path, v any) bool {
	if path.Within(fieldpath.Of("data")) || path.Within(fieldpath.Of("stringData")) {
		return true
	}
	text, _ := v.(string)
	return len(path) == 3 && path.Within(fieldpath.Of("metadata", "annotations")) &&
		(path[2].Equals(fieldpath.Field(object.LastApplied)) || copiesData.MatchString(text))
}

var copiesData = regexp.MustCompile(`(?m)(^|")(data|stringData)"?\s*:`)

// Mask returns a Secret, or the part of one that lies at path, with its values hidden.
// A value that differs from its counterpart in other is shown as changed.
func Mask(path fieldpath.Path, v, other any, changed string) any {
	if fields, ok := v.(object.Object); ok {
		masked := maps.Clone(fields)
		for name, child := range fields {
			masked[name] = Mask(path.Field(name), child, object.Get[any](other, name), changed)
		}
		return masked
	}
	switch {
	case v == nil || !Holds(path, v):
		return v
	case other == nil || object.Equal(v, other):
		return Hidden
	}
	return changed
}

// MaskChanges returns a Secret's changes with its values hidden.
func MaskChanges(changes []plan.Change) []plan.Change {
	masked := slices.Clone(changes)
	for i, c := range changes {
		path, err := fieldpath.Parse(c.Path)
		if err != nil {
			path = fieldpath.Of("data")
		}
		masked[i].Before, masked[i].After = Mask(path, c.Before, c.After, Old), Mask(path, c.After, c.Before, New)
	}
	return masked
}

// MaskObject returns the plan of an object with any Secret values hidden.
// Versions are other copies of the Secret, whose values the server's messages may quote.
func MaskObject(o plan.Object, versions ...object.Object) plan.Object {
	if !Is(o.Ref) {
		return o
	}
	before, after := o.Before, o.After
	o.Before, _ = Mask(nil, before, after, Old).(object.Object)
	o.After, _ = Mask(nil, after, before, New).(object.Object)
	o.Changes = MaskChanges(o.Changes)
	o.Problems = ScrubProblems(o.Problems, append(versions, before, after)...)
	return o
}

// ScrubProblems returns the problems with Scrub applied to their messages.
func ScrubProblems(problems []plan.Problem, secrets ...object.Object) []plan.Problem {
	problems = slices.Clone(problems)
	for i := range problems {
		problems[i].Message = Scrub(problems[i].Message, secrets...)
	}
	return problems
}

// Scrub removes the values of these Secrets from a message, whether plain, quoted or in base64.
func Scrub(message string, secrets ...object.Object) string {
	var spellings []string
	for _, s := range secrets {
		var recorded object.Object
		_ = json.Unmarshal([]byte(object.Annotation(s, object.LastApplied)), &recorded) // absent more often than not
		for _, data := range []any{s["data"], s["stringData"], recorded["data"], recorded["stringData"]} {
			for _, v := range object.Get[object.Object](data) {
				spellings = append(spellings, spell(object.Get[string](v))...)
			}
		}
	}
	slices.SortFunc(spellings, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	// What is hidden already is left alone, even if a value is a part of the mask.
	parts := []string{message}
	for _, spelling := range slices.Compact(spellings) {
		var finer []string
		for _, part := range parts {
			finer = append(finer, splitAt(part, spelling)...)
		}
		parts = finer
	}
	return strings.Join(parts, Hidden)
}

// short is the length below which a value could be a part of any word.
const short = 6

// spell returns the ways in which a message may quote a value that is given in base64 or plain:
// whole, trimmed or by the line, and each of those bare or escaped.
func spell(text string) []string {
	values := []string{text}
	spellings := []string{base64.StdEncoding.EncodeToString([]byte(text))}
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
		values = append(values, string(decoded))
		spellings = append(spellings, fmt.Sprint(decoded))
	}
	for _, value := range slices.Clone(values) {
		values = append(values, strings.TrimSpace(value))
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= short {
				values = append(values, line)
			}
		}
	}
	for _, value := range values {
		forHTML, _ := json.Marshal(value) // a string always encodes
		spellings = append(spellings, value, unwrapped(strconv.Quote(value)), unwrapped(object.JSON(value)), unwrapped(string(forHTML)))
	}
	return slices.DeleteFunc(spellings, func(s string) bool { return s == "" || s == "[]" })
}

func unwrapped(quoted string) string { return quoted[1 : len(quoted)-1] }

// splitAt cuts a value out of a message. A short one goes only where it stands as a word: hiding every "a" would give it away.
func splitAt(message, value string) []string {
	pieces := strings.Split(message, value)
	if len(value) >= short || len(pieces) == 1 {
		return pieces
	}
	parts, end := []string{pieces[0]}, len(pieces[0])
	for _, piece := range pieces[1:] {
		if wordEnd.MatchString(message[max(end-1, 0):end]) || wordStart.MatchString(message[end+len(value):]) {
			parts[len(parts)-1] += value + piece
		} else {
			parts = append(parts, piece)
		}
		end += len(value) + len(piece)
	}
	return parts
}

var wordEnd, wordStart = regexp.MustCompile(`[\w.-]$`), regexp.MustCompile(`^[\w-]`)
