package offsetfile

import (
	"cmp"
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
	// begun is set by the first header or row.
	begun bool
	// strays are the other lines since the last header or row.
	strays []strayLine
}

type header struct {
	layout
	// cells counts all the header's cells, and width those up to its last name.
	cells, width int
	// headings is set in a table of blanks. It ends one past the last column that is read.
	headings []int
}

func readTable(c *collector, text string) {
	t := &table{collector: c, separator: findSeparator(text)}
	for number, line := range lines(text) {
		t.readLine(number, line)
		if c.stopped {
			return
		}
	}
	t.settleStrays(false)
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

// findSeparator picks the first separator that makes a header or a row of some line. The colon of
// kafka-get-offsets comes last, as a time of day has its shape. Where none fits, the file will be
// refused, and the choice only decides how well the errors read.
func findSeparator(text string) separator {
	for _, s := range delimiters + " :" {
		probe := table{separator: separator(s)}
		for _, line := range lines(text) {
			if len(line) > maxLineBytes || isComment(line) || probe.separator != blanks && !strings.ContainsRune(line, s) {
				continue
			}
			_, notRow := probe.parseRow(line)
			_, notHeader := probe.parseHeader(line)
			if notRow == nil || notHeader == nil {
				return probe.separator
			}
		}
	}
	for _, s := range delimiters + ":" {
		if strings.ContainsRune(text, s) {
			return separator(s)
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
		// A group's name can start with #, and so does a spreadsheet's #N/A.
		if twoNumbers().MatchString(line) {
			t.warningf(number, "Line skipped in offsets file", "This line looks like a row, but # makes it a remark. "+
				"If a group's name starts with #, use CSV and put the name in quotes.")
		}
		return
	}
	r, rowErr := t.parseRow(line)
	if rowErr == nil {
		t.settleStrays(false)
		r.group = cmp.Or(r.group, t.described)
		t.add(number, r)
		return
	}
	if errors.Is(rowErr, errIdleMember) || t.readToolMessage(number, line) {
		return
	}
	switch h, err := t.parseHeader(line); {
	case err == nil:
		t.takeDescription()
		t.settleStrays(true)
		t.header = h
	case !errors.Is(err, errNotHeader):
		t.errorf(number, "Invalid header in offsets file", "The columns are unclear: %v.", err)
		t.stopped = true
	case !t.begun && opensJSON().MatchString(line):
		t.errorf(number, "Invalid JSON in offsets file", "JSON starts on this line, so nothing may stand above it. Remove the lines before it.")
		t.stopped = true
	default:
		t.strays = append(t.strays, strayLine{number, line, rowErr})
		if len(t.strays) > maxStrays {
			t.settleStrays(false)
		}
	}
}

func (t *table) parseHeader(line string) (*header, error) {
	cells, err := t.split(line)
	// The tools' messages mention topics and partitions, as a header does.
	if err != nil || toolMessage().MatchString(line) {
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
		for _, column := range wordStarts(line) {
			h.headings = append(h.headings, column)
		}
		h.headings = h.headings[:min(len(cells), slices.Max(l.index[:])+2)]
	}
	return h, nil
}

func (t *table) parseRow(line string) (row, error) {
	cells, err := t.split(line)
	h := t.header
	switch {
	case err != nil:
		return row{}, err
	case h == nil:
		return bareRow(trimEmpty(cells))
	case t.separator == blanks:
		if aligned, ok := splitAligned(line, h.headings); ok {
			return h.row(aligned)
		}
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
