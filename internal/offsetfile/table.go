package offsetfile

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
)

// maxLineBytes is far above the longest row, whose group may have 32,767 bytes.
const maxLineBytes = 1 << 20

// table reads a file that has a row to a line.
type table struct {
	*collector
	splitter
	// header is the nearest one above, if any. The Java tool prints one for each group.
	header *header
	// begun is set by the first header or row. Until then, other lines gather in preamble.
	begun    bool
	preamble []strayLine
}

type header struct {
	layout
	// cells counts all the header's cells, and width those up to its last name.
	cells, width int
	// headings is set in a table of blanks. It ends one past the last column that is read.
	headings []word
}

func readTable(c *collector, text string) {
	t := &table{collector: c, splitter: splitter{separator: findSeparator(text)}}
	for number, line := range lines(text) {
		if t.readLine(number, line); c.stopped {
			return
		}
	}
	// A file with no row at all may be the wrong file, full of secrets, so its prose is not shown.
	t.rejectRowsInPreamble()
}

// lines yields the lines that hold more than empty cells or a Markdown fence, with their numbers.
func lines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.SplitSeq(text, "\n") {
			number++
			// Joining files leaves a byte-order mark in the middle.
			line = strings.TrimPrefix(line, "\uFEFF")
			if strings.TrimSpace(strings.Trim(line, delimiters+" \"`")) != "" && !yield(number, line) {
				return
			}
		}
	}
}

// findSeparator picks the first delimiter that makes a header or a row of some line. Blanks come
// last, because a title can look like either.
func findSeparator(text string) separator {
	var probe table
	makesSense := func(line string, s separator) bool {
		probe.separator = s
		if _, err := probe.parseRow(line); err == nil {
			return true
		}
		_, err := probe.parseHeader(line)
		return !errors.Is(err, errNotHeader)
	}
	blanksFit := false
	for _, line := range lines(text) {
		if len(line) > maxLineBytes || isComment(line) {
			continue
		}
		for _, d := range delimiters {
			if strings.ContainsRune(line, d) && makesSense(line, separator(d)) {
				return separator(d)
			}
		}
		// The tools' messages mention topics and partitions, as a header does.
		severity, _ := toolMessage(line)
		blanksFit = blanksFit || severity == "" && makesSense(line, blanks)
	}
	if !blanksFit {
		// The file will be refused; the choice only decides how well the errors read.
		for _, d := range delimiters {
			if strings.ContainsRune(text, d) {
				return separator(d)
			}
		}
	}
	return blanks
}

func (t *table) readLine(number int, line string) {
	if len(line) > maxLineBytes {
		t.errorf(number, "Line too long", "A line of an offsets file may hold at most %d bytes. Put each row on its own line.", maxLineBytes)
		return
	}
	if isComment(line) {
		t.skipComment(number, line)
		return
	}
	r, rowErr := t.parseRow(line)
	if rowErr == nil {
		t.addRow(number, r)
		return
	}
	if errors.Is(rowErr, errIdleMember) || t.readToolMessage(number, line) {
		return
	}
	switch h, err := t.parseHeader(line); {
	case err == nil:
		t.begin()
		t.header = h
	case !errors.Is(err, errNotHeader):
		t.errorf(number, "Invalid header in offsets file", "The columns are unclear: %v.", err)
		t.stopped = true
	case !t.begun && startsAsJSON(line):
		t.errorf(number, "Invalid JSON in offsets file", "JSON starts on this line, so nothing may stand above it. Remove the lines before it.")
		t.stopped = true
	case t.begun:
		t.reject(strayLine{number, line, rowErr})
	default:
		t.addToPreamble(strayLine{number, line, rowErr})
	}
}

func (t *table) addRow(number int, r row) {
	if !t.begun {
		t.rejectRowsInPreamble()
		t.begin()
		if r.group != "" && isDigits(r.Topic) {
			t.warningf(number, "Topic is a number", "This row was read as group %q, topic %q, partition %d and offset %d. "+
				"If its columns are other ones, name them in a header row.", excerpt(r.group), r.Topic, r.Number, r.offset)
		}
	}
	if r.group == "" && strings.EqualFold(r.Topic, "total") {
		t.warningf(number, "Row may be a sum", "This row was read as partition %d of a topic called %q. "+
			"Remove it if it adds up the others.", r.Number, r.Topic)
	}
	t.add(number, r)
}

func (t *table) parseHeader(line string) (*header, error) {
	cells, err := t.split(line)
	if err != nil {
		return nil, errNotHeader
	}
	l, err := namedLayout(cells)
	if err != nil {
		return nil, err
	}
	h := &header{layout: l, cells: len(cells), width: len(cells)}
	for cells[h.width-1] == "" {
		h.width--
	}
	if t.separator == blanks {
		h.headings = words(line)[:min(len(cells), slices.Max(l.index[:])+2)]
	}
	return h, nil
}

func (t *table) parseRow(line string) (row, error) {
	h := t.header
	if h != nil && t.separator == blanks {
		if cells, ok := splitAligned(line, h.headings); ok {
			return h.row(cells)
		}
	}
	cells, err := t.split(line)
	if err != nil {
		return row{}, err
	}
	if h == nil {
		return bareRow(trimEmpty(cells))
	}
	// Between blanks an empty cell leaves no trace, and the next column would be taken for it.
	if t.separator == blanks && len(cells) != h.cells || h.overflows(cells) {
		return row{}, fmt.Errorf("it has %d cells where the header has %d", len(cells), h.width)
	}
	return h.row(cells)
}

// overflows reports whether a row has cells that the header does not explain, as it does when an
// offset such as 1,234 falls apart.
func (h *header) overflows(cells []string) bool {
	if len(cells) <= h.width {
		return false
	}
	next := cells[h.index[offsetColumn]+1]
	return len(trimEmpty(cells[h.width:])) > 0 || len(cells) > h.cells && len(next) == 3 && isDigits(next)
}

func bareRow(cells []string) (row, error) {
	switch len(cells) {
	case 3:
		return threeCells.row(cells)
	case 4:
		return fourCells.row(cells)
	}
	return row{}, fmt.Errorf("without a header a row has 3 cells (topic, partition, offset) or 4 (the group first), not %d", len(cells))
}
