package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/belay-k8s/belay/plan"
)

// preview puts a new object's content on one line, what says most about it first.
func preview(changes []plan.Change) string {
	var content, metadata []string
	for _, c := range changes {
		switch {
		case byServer(c):
		case strings.HasPrefix(c.Path, "metadata"):
			metadata = append(metadata, locate(c).leaf+": "+flow(c.After))
		default:
			if image := firstImage(c.After); image != "" {
				content = slices.Insert(content, 0, "image: "+shortImage(image))
			}
			content = append(content, gist(c)...)
		}
	}
	if len(content) == 0 {
		content = metadata
	}
	return strings.Join(content, ", ")
}

// gist returns the fields of a top-level subtree, the shortest first, so that a clipped line says the most.
func gist(c plan.Change) []string {
	fields, isMap := c.After.(map[string]any)
	if !isMap || len(fields) == 0 {
		return []string{locate(c).leaf + ": " + brief(c.After)}
	}
	var entries []string
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		entries = append(entries, flow(key)+": "+brief(fields[key]))
	}
	slices.SortStableFunc(entries, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	return entries
}

// brief is flow, but gives the size of a long text, whose first characters say little.
func brief(v any) string {
	if text, _ := v.(string); multiline(text) && len(text) > 40 {
		return "(" + count(strings.Count(strings.TrimSuffix(text, "\n"), "\n")+1, "line") + ")"
	}
	return flow(v)
}

// firstImage finds the image of a workload's first container, which says more about it than any other field.
func firstImage(v any) string {
	fields, _ := v.(map[string]any)
	if containers, _ := fields["containers"].([]any); len(containers) > 0 {
		first, _ := containers[0].(map[string]any)
		image, _ := first["image"].(string)
		return image
	}
	for _, key := range []string{"jobTemplate", "template", "spec"} {
		if inner, ok := fields[key]; ok {
			return firstImage(inner)
		}
	}
	return ""
}

// shortImage leaves out the start of a long image, so that a clipped line still has its name and tag.
func shortImage(image string) string {
	if parts := strings.Split(image, "/"); len(image) > 50 && len(parts) > 1 {
		return "…/" + flow(parts[len(parts)-1])
	}
	return flow(image)
}

// serverAdditions sums up what the server alters in a new object: first what looks like admission's work, then the rest.
func (l *layout) serverAdditions(changes []plan.Change) []row {
	var notable, dull []string
	for _, c := range changes {
		if !byServer(c) {
			continue
		}
		at := locate(c)
		parent := at.parent.String()
		value := flow(at.trim(c.After))
		if c.KnownAfterApply {
			value = "(known after apply)"
		}
		switch {
		case c.Op == plan.OpRemove:
			notable = append(notable, "no "+at.leaf)
		case strings.HasSuffix(parent, "metadata.labels"):
			notable = append(notable, "label "+at.leaf+": "+value)
		case strings.HasSuffix(parent, "metadata.annotations"):
			notable = append(notable, "annotation "+at.leaf+": "+value)
		case strings.HasSuffix(parent, "metadata") || strings.HasSuffix(at.leaf, "]") || holdsItems(c.After):
			notable = append(notable, at.leaf+": "+value)
		default:
			dull = append(dull, at.leaf+": "+value)
		}
	}
	var rows []row
	if len(notable) > 0 {
		rows = append(rows, row{depth: 2, text: digest("the server adds ", notable, l.room(1)), tone: cyan})
	}
	if len(dull) > 0 {
		rows = append(rows, row{depth: 2, text: digest("the server sets ", dull, l.room(1)), tone: faint})
	}
	return rows
}

// holdsItems reports whether v is a list of objects, such as containers or tolerations.
func holdsItems(v any) bool {
	list, _ := v.([]any)
	return slices.ContainsFunc(list, func(item any) bool { _, isMap := item.(map[string]any); return isMap })
}

// digest lists as many entries as fit in one line, and counts the rest.
func digest(lead string, entries []string, limit int) string {
	limit -= len(" and 99 more")
	line := lead
	for i, entry := range entries {
		if len(entries) > 1 {
			entry = clip(entry, 60)
		}
		switch {
		case i == 0:
			line = clip(line+entry, limit)
		case cells(line)+2+cells(entry) > limit:
			return fmt.Sprintf("%s and %d more", line, len(entries)-i)
		default:
			line += ", " + entry
		}
	}
	return line
}
