// Package edit is the engine behind editing: it prints an object, reads the user's version of that
// text, merges the two with the newest object, and writes the result.
package edit

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/schema"
	"github.com/belay-k8s/belay/internal/secret"
)

// Manager is the writer that edits are recorded under.
const Manager = "belay-edit"

// Kind is what the server says of the edited object's kind. Schema is nil if it publishes none.
type Kind struct {
	cluster.Resource
	Schema *schema.Kind
}

func (k Kind) root() *schema.Schema {
	if k.Schema == nil {
		return nil
	}
	return k.Schema.Root
}

// Base is the copy that an edit starts from. It travels with the edit, so that nothing is kept between requests.
type Base struct {
	// Content has a placeholder for each hidden value, and Seals has that value's digest by path.
	Content object.Object     `json:"content"`
	Seals   map[string]string `json:"seals,omitempty"`
	// Identity tells the object from a later one of the same name.
	Identity string `json:"identity"`
}

var (
	annotations = fieldpath.Of("metadata", "annotations")
	lastApplied = annotations.Field(object.LastApplied)
)

// Open returns the base for an edit of a live object. It leaves out kubectl's last-applied
// record, which a manifest cannot set either, and which the merge therefore leaves alone.
func Open(k Kind, live object.Object, showSecrets bool) Base {
	b := Base{Content: lastApplied.Without(k.Content(live)), Identity: digest(live)}
	if len(object.Get[object.Object](b.Content, "metadata", "annotations")) == 0 {
		b.Content = annotations.Without(b.Content)
	}
	if !showSecrets {
		b.Seals = map[string]string{}
		for _, path := range secretPaths(b.Content) {
			v, _ := path.Get(live)
			b.Seals[path.String()] = digest(live, v)
		}
		b.Content = hide(b.Content)
	}
	return b
}

// Text returns the YAML that the user is given.
func (b Base) Text() string { return printText(readable(b.Content)) }

// Encode returns the form that ParseBase reads. It is the same until the object's content changes.
func (b Base) Encode() string { return object.JSON(b) }

// ParseBase reads what Encode wrote.
func ParseBase(text string) (Base, error) {
	var raw object.Object
	err := json.Unmarshal([]byte(text), &raw)
	b := Base{Content: object.Get[object.Object](raw, "content"), Identity: object.Get[string](raw, "identity"), Seals: map[string]string{}}
	if err != nil || b.Identity == "" || object.Name(b.Content) == "" {
		return Base{}, errors.New("the edit's base is not one that Open returned; open the object again")
	}
	for path, seal := range object.Get[object.Object](raw, "seals") {
		b.Seals[path] = object.Get[string](seal)
	}
	return b, nil
}

// unsealed returns the content with each hidden value that live still has. For one that
// has changed since, the seal stands in: the merge only needs to know that it differs.
func (b Base) unsealed(live object.Object) object.Object {
	content := maps.Clone(b.Content)
	for name, seal := range b.Seals {
		path, err := fieldpath.Parse(name)
		if err != nil {
			continue
		}
		v, _ := path.Get(live)
		if digest(live, v) != seal {
			v = sealPrefix + seal
		}
		content = path.With(content, v)
	}
	return content
}

const sealPrefix = secret.Hidden + " "

// digest stands for values of one object. Its key is the object's uid, which
// an edit does not carry, so a short password cannot be guessed from it.
func digest(live object.Object, values ...any) string {
	mac := hmac.New(sha256.New, []byte(object.UID(live)))
	mac.Write([]byte(object.JSON(values)))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}
