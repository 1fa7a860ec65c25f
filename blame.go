package belay

import (
	"context"
	"time"

	"github.com/belay-k8s/belay/internal/edit"
)

// Line is a line of an object's YAML, and who wrote it.
type Line struct {
	Text string `json:"text"`
	// Owners are the writers that own the line's value, the latest first. There are
	// none for a line that names the object, or only starts a map or a list.
	Owners []Owner `json:"owners,omitempty"`
	// Unowned marks a value that no writer owns. Most such values come from a default or admission.
	Unowned bool `json:"unowned,omitempty"`
}

// Owner is a writer, as the server records it in managedFields.
type Owner struct {
	Manager string `json:"manager"`
	// Subresource is what it wrote through, such as "scale" or "status", if not the object itself.
	Subresource string `json:"subresource,omitempty"`
	// Time is when it last changed any of its fields: the server keeps no time for each. It may be zero.
	Time time.Time `json:"time,omitzero"`
}

// Blame returns an object as YAML, status included, with the owners of each line.
// It takes the same arguments as [Client.Open].
func (c *Client) Blame(ctx context.Context, kind, namespace, name string, options OpenOptions) ([]Line, error) {
	k, live, err := c.getNamed(ctx, kind, namespace, name)
	if err != nil {
		return nil, err
	}
	return blamed(edit.Blame(k, live, options.ShowSecrets)), nil
}

func blamed(lines []edit.Line) []Line {
	result := make([]Line, len(lines))
	for i, line := range lines {
		result[i] = Line{Text: line.Text, Unowned: line.Unowned}
		for _, e := range line.Owners {
			result[i].Owners = append(result[i].Owners, Owner{e.Manager, e.Subresource, e.Time})
		}
	}
	return result
}
