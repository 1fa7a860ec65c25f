package decode

import (
	"encoding/base64"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/belay-k8s/belay/internal/schema"
	"github.com/belay-k8s/belay/internal/source"
	"github.com/belay-k8s/belay/plan"
)

func isSecret(ref plan.Ref) bool { return ref.Kind == "Secret" && ref.APIVersion == "v1" }

var anySecret = &schema.Schema{Type: schema.Object, Open: true, Fields: map[string]*schema.Schema{
	"apiVersion": text, "kind": text, "metadata": anyMeta, "stringData": stringMap,
	"data": {Type: schema.Object, Values: &schema.Schema{Type: schema.String, Format: "byte"}},
}}

// foldStringData does what the server would, so that the keys are owned where they are stored.
func foldStringData(secret map[string]any) {
	plain, _ := secret["stringData"].(map[string]any)
	delete(secret, "stringData")
	data, ok := secret["data"].(map[string]any)
	if !ok && len(plain) > 0 {
		data = make(map[string]any, len(plain))
		secret["data"] = data
	}
	for key, v := range plain {
		s, _ := v.(string)
		data[key] = base64.StdEncoding.EncodeToString([]byte(s))
	}
}

// refusesSecretKey keeps a value out of the plan that a typo made part of its key, as in {password:hunter2}.
func (w *walker) refusesSecretKey(key *source.Node) bool {
	if len(w.trail) != 1 || w.trail[0].name != "data" && w.trail[0].name != "stringData" ||
		!isSecret(w.doc.Ref()) || len(validation.IsConfigMapKey(key.Value)) == 0 {
		return false
	}
	w.refuse(key, "has a key that is not valid.", `A key is made of letters, digits, "-", "_" and ".", and has a colon and a space after it.`)
	return true
}

// bytes returns base64 as the server prints it.
func (w *walker) bytes(n *source.Node) (any, bool) {
	data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(n.Value), ""))
	if err == nil {
		return base64.StdEncoding.EncodeToString(data), true
	}
	hint := "Encode the value with base64, with its = padding."
	if isSecret(w.doc.Ref()) {
		hint = "Encode the value with base64, or put it under stringData as it is."
	}
	w.refuse(n, "is not valid base64.", hint)
	return nil, false
}
