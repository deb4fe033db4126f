package hcl

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// writer lays out HCL as Format would. It is many times quicker than building a syntax tree, and,
// unlike hclwrite, does not pass strings through cty, which would normalise them.
type writer struct {
	out   []byte
	depth int
	// pending holds the attributes on consecutive lines, whose equals signs line up.
	pending [][2]string
}

// set writes an attribute whose name is ASCII and whose value is on one line.
func (w *writer) set(name, value string) { w.pending = append(w.pending, [2]string{name, value}) }

func (w *writer) text(name, value string) {
	if value != "" {
		w.set(name, quoted(value))
	}
}

func (w *writer) flag(name string, value bool) {
	if value {
		w.set(name, "true")
	}
}

func (w *writer) count(name string, value *int64) {
	if value != nil {
		w.set(name, decimal(*value))
	}
}

func (w *writer) line(parts ...string) {
	w.out = append(w.out, strings.Repeat("  ", w.depth)...)
	for _, part := range parts {
		w.out = append(w.out, part...)
	}
	w.out = append(w.out, '\n')
}

func (w *writer) flush() {
	width := 0
	for _, attr := range w.pending {
		width = max(width, len(attr[0]))
	}
	for _, attr := range w.pending {
		w.line(attr[0], strings.Repeat(" ", width-len(attr[0])), " = ", attr[1])
	}
	w.pending = w.pending[:0]
}

// paragraph leaves a blank line, unless nothing comes before it in its block.
func (w *writer) paragraph() {
	if w.flush(); len(w.out) > 0 && !bytes.HasSuffix(w.out, []byte("{\n")) {
		w.out = append(w.out, '\n')
	}
}

// block writes a block. An empty label is left out.
func (w *writer) block(blockType, label string, content func()) {
	w.paragraph()
	if label != "" {
		blockType += " " + quoted(label)
	}
	w.braces(blockType, content)
}

// object writes a map over several lines. An empty one must be a paragraph of its own, or Format
// would line it up with its neighbours.
func (w *writer) object(name string, content func()) {
	w.flush()
	w.braces(name+" =", content)
}

func (w *writer) braces(head string, content func()) {
	w.line(head, " {")
	empty := len(w.out)
	w.depth++
	content()
	w.flush()
	w.depth--
	if len(w.out) == empty {
		w.out = append(w.out[:empty-1], "}\n"...)
	} else {
		w.line("}")
	}
}

// quoted writes a string literal. Text that is not NFC is escaped, so that no editor composes it.
func quoted(text string) string { return escape(text, !norm.NFC.IsNormalString(text)) }

// quotedASCII writes a string literal that is as wide as it is long.
func quotedASCII(text string) string { return escape(text, true) }

var shortEscapes = map[rune]string{'"': `\"`, '\\': `\\`, '\n': `\n`, '\r': `\r`, '\t': `\t`}

func escape(text string, asciiOnly bool) string {
	out := append(make([]byte, 0, len(text)+2), '"')
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		sigil, rest := r == '$' || r == '%', text[i+size:]
		switch {
		case r == utf8.RuneError && size == 1:
			// No escape spells a stray byte. Left as it is, it fails to load rather than name another group.
			out = append(out, text[i])
		case r < ' ' && shortEscapes[r] != "", r == '"', r == '\\':
			out = append(out, shortEscapes[r]...)
		case sigil && strings.HasPrefix(rest, "{"):
			out = append(out, byte(r), byte(r))
		case r > 0xffff && (asciiOnly || !unicode.IsPrint(r)):
			out = fmt.Appendf(out, `\U%08x`, r)
		// The lexer misreads a sigil that comes directly before an escaped one.
		case sigil && strings.IndexAny(rest, "$%") == 0, !unicode.IsPrint(r), asciiOnly && r > unicode.MaxASCII:
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = utf8.AppendRune(out, r)
		}
		i += size
	}
	return string(append(out, '"'))
}
