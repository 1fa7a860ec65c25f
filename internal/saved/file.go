// Package saved is the file format of a saved plan, and the check of such a plan against a newer one.
package saved

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/belay-k8s/belay/plan"
)

// Plan is what a saved plan holds. Its JSON form is a stored format: every later release must read it.
type Plan struct {
	Cluster   Cluster `json:"cluster"`
	Namespace string  `json:"namespace"`
	Options   Options `json:"options"`
	// Files are the input, which is planned again before it is applied.
	Files   []File   `json:"files"`
	Objects []Object `json:"objects"`
}

// Cluster identifies a cluster.
type Cluster struct {
	Server string `json:"server"`
	// UID is that of the kube-system namespace, if the identity may read it.
	UID string `json:"uid,omitempty"`
}

// Is goes by uid where both sides know it, since one cluster has many addresses and an address may pass to another.
func (c Cluster) Is(other Cluster) bool {
	if c.UID != "" && other.UID != "" {
		return c.UID == other.UID
	}
	return c.Server == other.Server
}

// Options are the choices that the plan was made with.
type Options struct {
	OnConflict     string   `json:"onConflict,omitempty"`
	Keep           []string `json:"keep,omitempty"`
	Adopt          []string `json:"adopt,omitempty"`
	Replace        bool     `json:"replace,omitempty"`
	Prune          string   `json:"prune,omitempty"`
	DeleteContents bool     `json:"deleteContents,omitempty"`
	Selector       string   `json:"selector,omitempty"`
	Only           []string `json:"only,omitempty"`
	FieldManager   string   `json:"fieldManager,omitempty"`
}

// File is one input file.
type File struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Object is an object's plan, unmasked. Its Before is the live content whatever the action, and it has no After.
type Object struct {
	plan.Object
	UID string `json:"uid,omitempty"`
	// Going has the uid of each object that goes with a deleted one.
	Going []string `json:"going,omitempty"`
}

const (
	format        = "belay saved plan"
	formatVersion = 1
)

// envelope's checksum is of the body's bytes without white space. It shows damage, not forgery.
type envelope struct {
	Format        string          `json:"format"`
	FormatVersion int             `json:"formatVersion"`
	SHA256        string          `json:"sha256"`
	Body          json.RawMessage `json:"body"`
}

func checksum(body []byte) string {
	var compact bytes.Buffer
	_ = json.Compact(&compact, body) // only a missing body is invalid, and its sum matches none
	sum := sha256.Sum256(compact.Bytes())
	return hex.EncodeToString(sum[:])
}

// Write stores the plan with mode 0600. It takes the place of an earlier file only once it is whole.
func Write(path string, p *Plan) error {
	body, err := json.Marshal(p)
	if err != nil {
		return err
	}
	if err := p.mayOverwrite(path); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".belay-plan-*")
	if err != nil {
		// The temporary name would mean nothing to the user.
		return fmt.Errorf("%s: %w", path, cmp.Or(errors.Unwrap(err), err))
	}
	err = errors.Join(json.NewEncoder(file).Encode(envelope{format, formatVersion, checksum(body), body}), file.Close())
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name()) // the first error is the one to report
	}
	return err
}

func (p *Plan) mayOverwrite(path string) error {
	// Renaming would put the plan in place of a link itself, such as /dev/stdout.
	target, err := os.Lstat(path)
	if err != nil {
		return nil //nolint:nilerr // there is nothing to lose, and the write reports any other fault
	}
	if !target.Mode().IsRegular() {
		return fmt.Errorf("%s is a link, a folder or a device; name a plain file", path)
	}
	for _, f := range p.Files {
		if input, err := os.Stat(f.Name); err == nil && os.SameFile(input, target) {
			return fmt.Errorf("%s is part of the input; choose another file", path)
		}
	}
	return nil
}

// Read opens a saved plan of this or any earlier format.
func Read(path string) (*Plan, error) {
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the saved plan: %w", err)
	}
	var e envelope
	var p Plan
	switch {
	case json.Unmarshal(data, &e) != nil:
		return nil, fmt.Errorf("%s is damaged, or is not a saved plan; make one with belay plan --out", path)
	case e.Format != format:
		return nil, fmt.Errorf("%s is not a saved plan; make one with belay plan --out, not with -o json", path)
	case e.FormatVersion > formatVersion:
		return nil, fmt.Errorf("%s has format version %d, which is newer than this belay reads; upgrade belay, or plan again", path, e.FormatVersion)
	case e.FormatVersion < 1 || e.SHA256 != checksum(e.Body) || kjson.Unmarshal(e.Body, &p) != nil:
		return nil, fmt.Errorf("%s is damaged or was edited; plan again", path)
	}
	return &p, nil
}
