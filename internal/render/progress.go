package render

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

const (
	eraseLine = "\r\x1b[K"
	// redrawAfter keeps a fast run from flooding a slow terminal.
	redrawAfter = 80 * time.Millisecond
)

// Progress is one line on a terminal that says how far a run has come. It is safe for concurrent use.
type Progress struct {
	w     io.Writer
	width int

	mu    sync.Mutex
	phase string
	// drawn is when the line was last written, and zero while there is none.
	drawn time.Time
	// latest is the line that timer will draw, or empty.
	latest string
	timer  *time.Timer
}

// NewProgress returns a display on the terminal w, which is width columns wide.
func NewProgress(w io.Writer, width int) *Progress {
	if width <= 0 {
		width = 80
	}
	return &Progress{w: w, width: width}
}

// Update shows that done of total steps of a phase are over. A total of 0 means that it is not known.
// Updates that come too fast are skipped, but the last one always shows.
func (p *Progress) Update(phase string, done, total int, current string) {
	line := phase
	if total > 0 {
		const barCells = 16
		filled := min(max(done, 0), total) * barCells / total
		line += fmt.Sprintf(" [%s%s] %d/%d", strings.Repeat("=", filled), strings.Repeat(" ", barCells-filled), done, total)
	}
	if current != "" {
		line += " " + current
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	p.latest = clip(oneLine(line), p.width-1) // a line that wraps cannot be erased
	wait := redrawAfter - time.Since(p.drawn)
	switch {
	case wait <= 0 || phase != p.phase:
		p.phase = phase
		p.draw()
	case p.timer == nil:
		p.timer = time.AfterFunc(wait, func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.timer = nil
			p.draw()
		})
	}
}

func (p *Progress) draw() {
	if p.latest != "" {
		fmt.Fprint(p.w, eraseLine+p.latest)
		p.latest, p.drawn = "", time.Now()
	}
}

// Clear erases the line. Nothing more is written until the next Update.
func (p *Progress) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.drawn.IsZero() {
		fmt.Fprint(p.w, eraseLine)
	}
	p.latest, p.drawn = "", time.Time{}
}
