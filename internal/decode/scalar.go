package decode

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/belay-k8s/belay/internal/schema"
	"github.com/belay-k8s/belay/internal/source"
	"github.com/belay-k8s/belay/plan"
)

func (w *walker) scalar(n *source.Node, s *schema.Schema) (any, bool) {
	switch s.Type {
	case schema.Boolean:
		if b, ok := n.Bool(); ok {
			return b, true
		}
	case schema.Integer, schema.Number:
		if number, ok := n.Number(); ok {
			return w.number(n, number, s)
		}
	case schema.IntOrString, schema.Quantity:
		if number, ok := n.Number(); ok {
			return w.number(n, number, s)
		}
		return w.text(n, s)
	case schema.String:
		return w.text(n, s)
	}
	return w.mismatch(n, s)
}

// isTrueOrFalse tells the booleans of every YAML version from the words that are booleans only in 1.1.
func isTrueOrFalse(n *source.Node) bool {
	_, ok := n.Bool()
	return ok && len(n.Value) > len("yes")
}

var quantityForm = regexp.MustCompile(`^\s*[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?\s*$`)

func (w *walker) text(n *source.Node, s *schema.Schema) (any, bool) {
	_, isNumber := n.Number()
	switch {
	case s.Type == schema.Quantity && !quantityForm.MatchString(n.Value):
		// The server's error for this names no field.
		w.refuse(n, "must be a quantity, but is "+w.describe(n)+".", "Write it like 500m, 2, 128Mi or 1G.")
		return nil, false
	case isNumber || isTrueOrFalse(n):
		w.mismatch(n, s)
		return n.Value, s.Format != "byte"
	case s.Format == "byte":
		return w.bytes(n)
	}
	return n.Value, true
}

func (w *walker) number(n *source.Node, number any, s *schema.Schema) (any, bool) {
	if i, ok := number.(int64); ok {
		switch {
		case s.Type == schema.Quantity:
			return strconv.FormatInt(i, 10), true
		case (s.Format == "int32" || s.Format == "int-or-string") && int64(int32(i)) != i:
			w.refuse(n, "does not fit a 32-bit integer.", fmt.Sprintf("Use a value from %d to %d.", math.MinInt32, math.MaxInt32))
			return nil, false
		}
		return i, true
	}
	f, _ := number.(float64)
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
		w.refuse(n, "is not a finite number, so JSON cannot carry it.", "Use a finite number, or put it in quotes if it is text.")
	case s.Is(schema.Quantity) || s.Is(schema.IntOrString):
		// As a string it keeps every digit, and a custom resource takes no other fraction.
		return strings.ReplaceAll(n.Value, "_", ""), true
	case s.Is(schema.Integer) && f != math.Trunc(f):
		return w.mismatch(n, s)
	case s.Is(schema.Integer):
		w.refuse(n, "does not fit a 64-bit integer.", fmt.Sprintf("Use a value from %d to %d.", math.MinInt64, math.MaxInt64))
	case !losesDigits(n, f):
		return f, true
	case s.Is(schema.Number):
		w.warn(n, plan.CodeAmbiguous, "has more digits than a number can hold, and is rounded.", "")
		return f, true
	default:
		w.refuse(n, "does not fit a 64-bit integer, and would be rounded.", w.quoteHint(n))
	}
	return nil, false
}

// losesDigits reports whether n is written as an integer that f would not print as.
func losesDigits(n *source.Node, f float64) bool {
	digits := strings.TrimPrefix(strings.ReplaceAll(n.Value, "_", ""), "+")
	isInteger := !strings.ContainsAny(digits, ".eE") || strings.ContainsAny(digits, "xX")
	return isInteger && digits != strconv.FormatFloat(f, 'f', -1, 64)
}

var schemaless = &schema.Schema{}

// untyped reads a scalar as kubectl does, and warns where its author may have meant a string.
func (w *walker) untyped(n *source.Node) (any, bool) {
	if b, ok := n.Bool(); ok {
		if !isTrueOrFalse(n) {
			w.warnReadAs(n, "boolean", strconv.FormatBool(b))
		}
		return b, true
	}
	number, ok := n.Number()
	if !ok {
		return n.Value, true
	}
	if number, ok = w.number(n, number, schemaless); ok && n.Kind == source.Plain {
		printed := fmt.Sprint(number)
		if f, isFloat := number.(float64); printed != n.Value && (!isFloat || strconv.FormatFloat(f, 'f', -1, 64) != n.Value) {
			w.warnReadAs(n, "number", printed)
		}
	}
	return number, ok
}

func (w *walker) warnReadAs(n *source.Node, kind, value string) {
	if w.doc.Confidential() {
		w.warn(n, plan.CodeAmbiguous, "has no schema and is read as a "+kind+".", "Put it in quotes if it is text.")
		return
	}
	w.warn(n, plan.CodeAmbiguous, fmt.Sprintf("has no schema, so %s is read as the %s %s.", shorten(n.Value), kind, value),
		fmt.Sprintf("Write %s if that is meant, or %q if it is text.", value, shorten(n.Value)))
}
