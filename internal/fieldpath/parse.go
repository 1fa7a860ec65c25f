package fieldpath

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"
)

// Parse reads the notation that Path.String writes. A leading dot is allowed.
func Parse(text string) (Path, error) {
	s := scanner{rest: strings.TrimPrefix(text, ".")}
	var path Path
	for s.rest != "" || len(path) == 0 {
		e, err := s.element(len(path) == 0)
		if err != nil {
			return nil, fmt.Errorf(`field path %q: %w; write it like spec.containers[name=app].image or metadata.labels["example.com/a"]`, text, err)
		}
		path = append(path, e)
	}
	return path, nil
}

// ParseList reads paths that are separated by commas or white space.
func ParseList(text string) ([]Path, error) {
	var paths []Path
	start, depth := 0, 0
	for i := 0; i <= len(text); i++ {
		switch {
		case i == len(text) || depth == 0 && strings.IndexByte(", \t\r\n", text[i]) >= 0:
			if i > start {
				path, err := Parse(text[start:i])
				if err != nil {
					return nil, err
				}
				paths = append(paths, path)
			}
			start = i + 1
		case text[i] == '"':
			if quoted, err := strconv.QuotedPrefix(text[i:]); err == nil {
				i += len(quoted) - 1
			}
		case text[i] == '[':
			depth++
		case text[i] == ']':
			depth--
		}
	}
	return paths, nil
}

type scanner struct{ rest string }

func (s *scanner) take(prefix string) (found bool) {
	s.rest, found = strings.CutPrefix(s.rest, prefix)
	return found
}

// word reads a quoted string, or a bare one up to any of the stop characters.
func (s *scanner) word(stops string) (word string, quoted bool, err error) {
	if strings.HasPrefix(s.rest, `"`) {
		text, err := strconv.QuotedPrefix(s.rest)
		if err != nil {
			return "", false, errors.New("a quote is not closed")
		}
		s.take(text)
		word, err = strconv.Unquote(text)
		return word, true, err
	}
	end := strings.IndexAny(s.rest, stops)
	if end < 0 {
		end = len(s.rest)
	}
	if end == 0 {
		return "", false, errors.New("a name is missing")
	}
	word, s.rest = s.rest[:end], s.rest[end:]
	return word, false, nil
}

func (s *scanner) element(first bool) (Element, error) {
	if s.take("[") {
		e, err := s.bracketed()
		if err == nil && !s.take("]") {
			err = errors.New("a bracket is not closed")
		}
		return e, err
	}
	if !first && !s.take(".") {
		return Element{}, fmt.Errorf("unexpected %q", s.rest)
	}
	name, _, err := s.word(".[]")
	return Field(name), err
}

func (s *scanner) bracketed() (Element, error) {
	if s.take("=") {
		v, err := s.literal()
		return Value(v), err
	}
	name, quoted, err := s.word("=]")
	switch {
	case err != nil:
		return Element{}, err
	case strings.HasPrefix(s.rest, "="):
		return s.keys(name)
	case !quoted && name == "*":
		return Element{}, nil
	}
	if i, err := strconv.Atoi(name); !quoted && err == nil && i >= 0 {
		return Index(i), nil
	}
	return Field(name), nil
}

func (s *scanner) keys(name string) (Element, error) {
	fields := map[string]any{}
	for s.take("=") {
		var err error
		if fields[name], err = s.literal(); err != nil {
			return Element{}, err
		}
		if !s.take(",") {
			return Key(fields), nil
		}
		if name, _, err = s.word("=]"); err != nil {
			return Element{}, err
		}
	}
	return Element{}, fmt.Errorf("key %q has no value", name)
}

// literal reads a key's value: a number, boolean or null if it is bare and spells one, else a string.
func (s *scanner) literal() (any, error) {
	word, quoted, err := s.word(",]")
	var v any
	if err != nil || quoted || !isPlain(word, "+-.") || json.Unmarshal([]byte(word), &v) != nil {
		return word, err
	}
	return v, nil
}
