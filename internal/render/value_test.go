package render

import (
	"strings"
	"testing"

	"go.yaml.in/yaml/v2"
)

func TestAStringIsShownSoThatItReadsBack(t *testing.T) {
	words := []string{"100m", "1e3", "0x1f", "1_000", "12:30", ".inf", "-.inf", ".nan", "nan", "inf", "2024-01-01", "é", "×"}
	for _, word := range []string{"yes", "no", "on", "off", "true", "false", "null", "none", "name"} {
		words = append(words, word, strings.ToUpper(word), strings.ToUpper(word[:1])+word[1:], word[:1]+strings.ToUpper(word[1:]))
	}
	for first := '!'; first <= '~'; first++ {
		words = append(words, string(first))
		for second := '!'; second <= '~'; second++ {
			words = append(words, string(first)+string(second))
		}
	}
	for _, word := range words {
		var read map[string]any
		if err := yaml.Unmarshal([]byte("key: "+inline(word)), &read); err != nil || read["key"] != word {
			t.Errorf("%q is shown as %s, which reads as %#v (%v)", word, inline(word), read["key"], err)
		}
	}
	if got := flow([]any{"name", "http", "100m", "no"}); got != `[name, http, 100m, "no"]` {
		t.Errorf("only a word that needs quotes should have them: %s", got)
	}
}
