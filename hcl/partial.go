package hcl

import "strings"

// This file lets LoadClusters pass over group blocks, whether they are many or broken.

// opaque opens the only kinds of text in which what looks like the edge of a block may not be one.
var opaque = []string{"/*", "<<"}

// withoutTrailingGroups drops the pieces after the last that could hold anything but groups. A file
// that import wrote is then parsed only as far as its cluster block.
func withoutTrailingGroups(s *source) []*piece {
	pieces := s.pieces
	if containsAny(s.text, opaque) {
		return pieces
	}
	words := []string{"cluster", "state", "limits", "variable", "locals"}
	for len(pieces) > 0 && !containsAny(pieces[len(pieces)-1].text(), words) {
		pieces = pieces[:len(pieces)-1]
	}
	return pieces
}

// parseAroundGroups parses a file that has syntax errors again, with what seem to be its group
// blocks blanked out, and reports whether it now has a body. It gives up if a group opens a comment
// or a heredoc, which could make the text after it mean something else.
func parseAroundGroups(s *source) bool {
	if s.body != nil || s.secret || s.retried {
		return s.body != nil
	}
	s.retried = true
	var text strings.Builder
	for _, stanza := range stanzas(s.text) {
		switch {
		case !stanza.isGroup():
			text.WriteString(stanza.text)
		case containsAny(stanza.text, opaque):
			return false
		default:
			text.WriteString(strings.Repeat("\n", strings.Count(stanza.text, "\n")))
		}
	}
	rest := &source{name: s.name, text: text.String()}
	rest.pieces = split(rest)
	if parseAll([]*source{rest}) != nil {
		return false
	}
	*s = *rest
	return true
}
