package belay

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/belay-k8s/belay/internal/execute"
	"github.com/belay-k8s/belay/plan"
)

var (
	// ErrBlocked means that the plan has errors, so nothing was written.
	ErrBlocked = errors.New("the plan is blocked, so nothing was written")
	// ErrUnfinished means that no write failed, but something was not ready or not gone in time.
	ErrUnfinished = execute.ErrUnfinished
)

// ApplyOptions say how a proposal is carried out.
type ApplyOptions struct {
	// Wait waits until the applied objects are ready, before anything is pruned. Deletions are always waited for.
	Wait bool
	// Timeout bounds each wait. The default is five minutes.
	Timeout time.Duration
	// BackupDir is where objects are saved before they are deleted or replaced.
	// The default is belay/backups in $XDG_STATE_HOME or ~/.local/state.
	BackupDir string
	NoBackup  bool
}

// Apply does what the proposal's plan shows, or stops.
//
// Each write is conditional on the object that was planned against. Apply is not atomic: after a
// failure, or when ctx ends, it finishes the writes in flight and starts no other. The report says
// what became of every object, also beside an error. It is nil only if the proposal was refused.
func (c *Client) Apply(ctx context.Context, p *Proposal, options ApplyOptions) (*plan.Report, error) {
	const defaultTimeout = 5 * time.Minute
	switch {
	case p == nil || p.client != c:
		return nil, errors.New("the proposal was not made by this client")
	case p.options.Sandbox != nil:
		return nil, errors.New("a plan from the sandbox cannot be applied; plan against the cluster")
	case p.result.Blocked():
		return nil, ErrBlocked
	}
	return execute.Run(ctx, c.cluster, p.result, execute.Options{
		Wait: options.Wait, Timeout: cmp.Or(options.Timeout, defaultTimeout), BackupDir: options.BackupDir, NoBackup: options.NoBackup,
		ShowSecrets: p.options.ShowSecrets, Progress: c.progress,
	})
}
