package source

import (
	"errors"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// Kind is the form in which a value was written.
type Kind uint8

// The forms.
const (
	Plain   Kind = iota // an unquoted YAML scalar, whose type is left to the schema
	Text                // a scalar that can only be a string
	Literal             // a number, boolean or null that JSON or a YAML tag marks as one
	Map
	List
)

// Node is a value as written, with aliases and merge keys resolved.
// Nodes share their content and must not be changed.
type Node struct {
	Value string
	// Content holds a list's items, or a map's keys and values in turn. No key stands twice.
	Content      []Node
	Line, Column int32
	Kind         Kind
}

// Get returns the value of a map's key, or nil. It accepts a nil node.
func (n *Node) Get(key string) *Node {
	_, value := n.entry(key)
	return value
}

func (n *Node) entry(name string) (key, value *Node) {
	if n != nil && n.Kind == Map {
		for i := 0; i < len(n.Content); i += 2 {
			if n.Content[i].Value == name {
				return &n.Content[i], &n.Content[i+1]
			}
		}
	}
	return nil, nil
}

// IsScalar reports whether n is neither a map nor a list.
func (n *Node) IsScalar() bool { return n.Kind < Map }

// IsNull reports whether n is null or missing.
func (n *Node) IsNull() bool {
	if n == nil {
		return true
	}
	switch n.Value {
	case "", "~", "null", "Null", "NULL":
		return n.Kind == Plain || n.Kind == Literal
	}
	return false
}

// String returns a scalar as written, and "" for anything else, null included.
func (n *Node) String() string {
	if n.IsNull() {
		return ""
	}
	return n.Value
}

// Bool reads n as kubectl does, for which yes, off and their like are booleans.
func (n *Node) Bool() (value, ok bool) {
	switch n.Value {
	case "true", "True", "TRUE", "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
		return true, n.Kind != Text
	case "false", "False", "FALSE", "n", "N", "no", "No", "NO", "off", "Off", "OFF":
		return false, n.Kind != Text
	}
	return false, false
}

var decimal = regexp.MustCompile(`^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$`)

// Number reads n as kubectl does: 0644 is octal, 1_000 is a thousand, and 1:30 is no number.
// It returns an int64 for a whole number that fits one, else a float64, which may not be finite.
func (n *Node) Number() (value any, ok bool) {
	if n.Kind == Text || n.Value == "" || strings.IndexByte("+-.0123456789", n.Value[0]) < 0 {
		return nil, false
	}
	switch n.Value {
	case ".nan", ".NaN", ".NAN":
		return math.NaN(), true
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF":
		return math.Inf(1), true
	case "-.inf", "-.Inf", "-.INF":
		return math.Inf(-1), true
	}
	digits := n.Value
	if digits[0] != '.' {
		digits = strings.ReplaceAll(digits, "_", "")
	}
	i, err := strconv.ParseInt(digits, 0, 64)
	if err == nil {
		return i, true
	}
	if errors.Is(err, strconv.ErrRange) {
		if u, err := strconv.ParseUint(digits, 0, 64); err == nil {
			return float64(u), true
		}
	}
	if !decimal.MatchString(digits) {
		return nil, false
	}
	f, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		// YAML takes what overflows, such as the commit 123e4567, for a string.
		return f, n.Kind == Literal
	}
	return narrow(f, digits), true
}

// narrow turns a whole number into an int64, from its digits where a float has too few.
func narrow(f float64, digits string) any {
	switch size := math.Abs(f); {
	case f != math.Trunc(f) || size > 1<<63:
		return f
	case size < 1<<53:
		return int64(f)
	}
	if exact, ok := new(big.Rat).SetString(digits); ok && exact.IsInt() && exact.Num().IsInt64() {
		return exact.Num().Int64()
	}
	return f
}
