// Package refusal turns the server's errors into findings: a code, a field and a sentence.
package refusal

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/kinds"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/schema"
	"github.com/belay-k8s/belay/plan"
)

// Finding is one reason for a refusal.
type Finding struct {
	Code plan.Code
	// Path is empty where the server names no field.
	Path          fieldpath.Path
	Message, Hint string
	// Rights is true if the identity lacks a permission.
	Rights bool
	// Webhook is true if an admission webhook gave the refusal.
	Webhook bool
}

// Problem returns the finding as an error of a plan.
func (f Finding) Problem() plan.Problem {
	return plan.Problem{Severity: plan.Error, Code: f.Code, Message: f.Message, Hint: f.Hint, Path: f.Path.String()}
}

// Count returns how many findings have the code.
func Count(findings []Finding, code plan.Code) (n int) {
	for _, f := range findings {
		if f.Code == code {
			n++
		}
	}
	return n
}

// The server quotes names here. Inside an object that it prints, the same words have their quotes escaped.
var (
	byWebhook = regexp.MustCompile(`admission webhook "[^"\\]+" (denied|does not support)`)
	byPolicy  = regexp.MustCompile(`AdmissionPolicy '[^']+' |policy '[^']+' with binding '`)
)

// Of explains an error, with at least one finding unless it is nil.
// Sent is the object that the server judged, by which list indexes become keys.
func Of(err error, s *schema.Schema, sent object.Object) []Finding {
	if err == nil {
		return nil
	}
	text, code := err.Error(), cluster.Code(err)
	whole := Finding{Message: Sentence(clip(text, sent)), Webhook: byWebhook.MatchString(text)}
	switch {
	case strings.Contains(text, `failed calling webhook "`):
		whole.Code, whole.Hint = plan.CodeUnavailable, "Bring the webhook back, or remove its configuration."
	// Admission may answer with any code, and its words are no evidence about a field.
	case whole.Webhook, byPolicy.MatchString(text):
		whole.Code = plan.CodeDenied
	case strings.Contains(text, "because it is being terminated"), strings.Contains(text, "while custom resource definition is terminating"):
		whole.Code, whole.Hint = plan.CodeTerminating, "Wait until the deletion is over."
	case code == http.StatusForbidden, code == http.StatusUnauthorized, code == http.StatusMethodNotAllowed:
		whole.Code, whole.Rights = plan.CodeDenied, strings.Contains(text, " cannot ") && strings.Contains(text, `User "`)
	case code == http.StatusNotFound:
		whole.Code = plan.CodeNotFound
		if strings.HasPrefix(text, "namespaces ") {
			whole.Hint = "Create the namespace, or add it to the input."
		}
	case code == http.StatusUnprocessableEntity && len(cluster.Causes(err)) > 0:
		return validation(err, s, sent)
	case code >= 400 && code < 500 && code != http.StatusTooManyRequests && code != http.StatusConflict,
		strings.Contains(text, "failed to create typed"), strings.Contains(text, "too large"):
		whole.Code = plan.CodeInvalid
	default:
		whole.Code, whole.Hint = plan.CodeUnavailable, "Try again."
	}
	return []Finding{whole}
}

func validation(err error, s *schema.Schema, sent object.Object) []Finding {
	var findings []Finding
	for _, cause := range cluster.Causes(err) {
		if strings.Contains(cause.Message, "some validation rules were not checked") && len(cluster.Causes(err)) > 1 {
			continue
		}
		f := Finding{Code: plan.CodeInvalid, Path: locate(cause.Field, cause.Message, s, sent), Message: clip(cause.Message, sent)}
		if kinds.SaysImmutable(detail(cause.Message)) {
			f.Code = plan.CodeImmutable
		}
		if len(f.Path) > 0 {
			f.Message = f.Path.String() + ": " + f.Message
		}
		if f.Message = fullStop(f.Message); !slices.ContainsFunc(findings, func(g Finding) bool { return g.Message == f.Message }) {
			findings = append(findings, f)
		}
	}
	return findings
}

// detail returns a validation error without the value that it quotes, whose words are the user's.
func detail(message string) string {
	_, rest, _ := strings.Cut(message, ": ")
	decoder := json.NewDecoder(strings.NewReader(rest))
	if decoder.Decode(new(json.RawMessage)) != nil {
		return message
	}
	return rest[decoder.InputOffset():]
}

var offendingValue = regexp.MustCompile(`^(?:Invalid|Unsupported) value: ("(?:[^"\\]|\\.)*")`)

// locate reads the server's path of a field, and follows it through the object as far as that goes.
func locate(field, message string, s *schema.Schema, sent object.Object) fieldpath.Path {
	named, err := fieldpath.Parse(field)
	if err != nil || field == "<nil>" {
		return nil
	}
	var path fieldpath.Path
	var at any = sent
	for _, e := range named {
		if list, ok := at.([]any); ok && e.Index != nil && *e.Index < len(list) {
			elements, _ := s.At(path).Elements(list)
			e = elements[*e.Index]
		}
		at, _ = fieldpath.Path{e}.Get(at)
		path = append(path, e)
	}
	// For a bad label or annotation the server names the map, and quotes the key or the value.
	if match := offendingValue.FindStringSubmatch(message); match != nil && s.At(path) != nil && s.At(path).Values != nil {
		quoted, _ := strconv.Unquote(match[1])
		for key, v := range object.Get[object.Object](at) {
			if key == quoted || v == quoted {
				return path.Field(key)
			}
		}
	}
	return path
}

// clip shortens a message in the middle, where the server prints whole structs.
// One about a Secret stays whole, as a mask would miss the part of a value.
func clip(text string, sent object.Object) string {
	const head, tail = 300, 500
	if len(text) <= head+tail || object.GroupKind(object.RefOf(sent)) == kinds.Secret {
		return text
	}
	end := text[len(text)-tail:]
	start := text[:max(strings.LastIndexAny(text[:head], ` "`), 0)]
	return strings.ToValidUTF8(start+" … "+end[strings.IndexAny(end, ` "`)+1:], "")
}

// Sentence returns an error's text with a capital and a full stop.
// A first word that could be a name, such as "deployments.apps", keeps its case.
func Sentence(text string) string {
	word, _, _ := strings.Cut(text, " ")
	if slices.Contains([]string{"the", "reading", "admission", "field"}, word) {
		first, size := utf8.DecodeRuneInString(text)
		text = string(unicode.ToUpper(first)) + text[size:]
	}
	return fullStop(text)
}

func fullStop(text string) string {
	if strings.HasSuffix(text, ".") || strings.HasSuffix(text, "?") {
		return text
	}
	return text + "."
}

// Warnings returns the warnings that came with an accepted request.
func Warnings(reply cluster.Reply) []plan.Problem {
	var problems []plan.Problem
	for _, text := range reply.Warnings {
		problems = append(problems, plan.Problem{Severity: plan.Warning, Code: plan.CodeServer, Message: fullStop("The server warns: " + text)})
	}
	return problems
}
