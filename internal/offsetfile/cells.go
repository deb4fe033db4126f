package offsetfile

import (
	"bufio"
	"encoding/csv"
	"errors"
	"strings"
	"unicode"
	"unicode/utf16"
)

// separator stands between the cells of a line.
type separator rune

// blanks stands for any run of white space. Quotes mean nothing there.
const blanks separator = ' '

// delimiters are the other separators, the least likely to be part of a name first.
const delimiters = "\t;,|"

var errQuotes = errors.New("its quotes do not pair up; a cell may not span lines, and a quote inside one is written twice")

// splitter cuts lines into cells. It takes one line at a time, as the Java tool does, so that a
// stray quote cannot swallow the rows below it.
type splitter struct {
	separator separator
	// buffer saves each line's csv.Reader from allocating its own.
	buffer bufio.Reader
}

// split trims the cells, except for what stands inside quotes.
func (s *splitter) split(line string) ([]string, error) {
	if s.separator == blanks {
		return strings.Fields(line), nil
	}
	s.buffer.Reset(strings.NewReader(line))
	reader := csv.NewReader(&s.buffer)
	reader.Comma = rune(s.separator)
	// With tabs, trimming would also remove empty cells and shift the rest.
	reader.TrimLeadingSpace = s.separator != '\t'
	cells, err := reader.Read()
	if err != nil {
		return nil, errQuotes
	}
	for i := range cells {
		if _, at := reader.FieldPos(i); at > len(line) || line[at-1] != '"' {
			cells[i] = strings.TrimSpace(cells[i])
		}
	}
	return cells, nil
}

// trimEmpty removes the empty cells around a table that does not fill its sheet.
func trimEmpty(cells []string) []string {
	for len(cells) > 0 && cells[0] == "" {
		cells = cells[1:]
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// word is where a run of non-blank characters begins: in bytes, and in the UTF-16 units by which
// Java pads its tables.
type word struct{ index, column int }

func words(line string) []word {
	var all []word
	column, inWord := 0, false
	for i, r := range line {
		blank := unicode.IsSpace(r)
		if !blank && !inWord {
			all = append(all, word{i, column})
		}
		inWord = !blank
		column += utf16.RuneLen(r)
	}
	return all
}

// splitAligned cuts a line under the headings of a padded table, where names may hold spaces. It
// fails unless a word begins under every heading.
func splitAligned(line string, headings []word) ([]string, bool) {
	cells := make([]string, 0, len(headings))
	from := 0
	for _, w := range words(line) {
		if next := len(cells) + 1; next < len(headings) && w.column == headings[next].column {
			cells = append(cells, strings.TrimSpace(line[from:w.index]))
			from = w.index
		}
	}
	cells = append(cells, strings.TrimSpace(line[from:]))
	return cells, len(cells) == len(headings)
}
