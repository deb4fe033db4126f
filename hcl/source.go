package hcl

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"kplan/internal/diag"
	"kplan/internal/sets"
	"kplan/internal/textfile"
)

// maxShownLine is the longest line, in bytes, that a position carries.
const maxShownLine = 1000

// source is one input: a file, or the value of a -var.
type source struct {
	name string
	text string
	// body is nil until the text has been parsed without errors.
	body *hclsyntax.Body

	// secret hides every line, and secretLines some.
	secret      bool
	secretLines sets.Set[int]

	lines []string
}

// readFile reads a file as text, as decodeText gives it. Its errors do not repeat the path.
func readFile(path string) (string, error) {
	content, err := textfile.Head(path, MaxFileBytes)
	if err != nil {
		return "", withoutPath(err)
	}
	return decodeText(content)
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// decodeText ends every line with LF. To HCL a CR alone ends no line, so a comment would swallow the rest of the file.
func decodeText(content []byte) (string, error) {
	if len(content) > MaxFileBytes {
		return "", fmt.Errorf("it is larger than the limit of %d MiB; split it", MaxFileBytes>>20)
	}
	return textfile.Decode(content)
}

// line returns the text of a line, counting from 1.
func (s *source) line(n int) string {
	if s.lines == nil {
		s.lines = strings.Split(s.text, "\n")
	}
	if n < 1 || n > len(s.lines) {
		return ""
	}
	return s.lines[n-1]
}

func (s *source) hides(line int) bool { return s.secret || s.secretLines[line] }

func (s *source) hideLines(first, last int) {
	for line := first; line <= last; line++ {
		s.secretLines.Add(line)
	}
}

// pos describes the part of a range that is on its first line.
func (s *source) pos(r hcl.Range) diag.Pos {
	pos := diag.Pos{File: s.name, Line: r.Start.Line, Column: r.Start.Column, Width: r.End.Column - r.Start.Column}
	line := s.line(pos.Line)
	if len(line) > maxShownLine {
		line = ""
	}
	if r.End.Line != r.Start.Line {
		pos.Width = utf8.RuneCountInString(line) - pos.Column + 1
	}
	pos.Width = max(pos.Width, 1)
	if !s.hides(pos.Line) {
		pos.Source = line
	}
	return pos
}
