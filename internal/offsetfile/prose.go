package offsetfile

import (
	"slices"
	"strings"
	"unicode"

	"kplan/internal/lazy"
)

// maxStrays bounds the lines of a title.
const maxStrays = 100

// strayLine is a line that is neither a row nor a header.
type strayLine struct {
	number int
	text   string
	// fault is why it is not a row.
	fault error
}

var (
	// twoNumbers finds what may be a partition and its offset, whatever the separator.
	twoNumbers = lazy.Regexp(`(^|[\s;,|"])\d+[\s;,|"]+\d+($|[\s;,|"])`)
	// toolMessage matches what the Java tools print among their rows, also as a spreadsheet's cell.
	toolMessage = lazy.Regexp(`^[\t;,| "]*((Error|Warn|Warning):.*?|.*' has no active members\.)[\t;,| "]*$`)
)

func isComment(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "#") }

// takeDescription takes from the strays what rpk group describe prints above a group's table: a GROUP
// line, then a COORDINATOR line and a few more. A group with no commits has no table.
func (t *table) takeDescription() {
	kept := len(t.strays)
	for i := 1; i < len(t.strays); i++ {
		cells, _ := t.split(t.strays[i-1].text)
		cells = trimEmpty(cells)
		if len(cells) > 1 && fold(cells[0]) == "group" && strings.HasPrefix(fold(t.strays[i].text), "coordinator") {
			t.described, kept = strings.Join(cells[1:], " "), min(kept, i-1)
		}
	}
	t.strays = t.strays[:kept]
}

// settleStrays judges the stray lines above a header, a row or the end. Only those above the whole
// table can be its title, and one with a digit is named.
func (t *table) settleStrays(aboveHeader bool) {
	for _, line := range t.strays {
		switch {
		case t.begun || !aboveHeader && !t.isTitle(line.text):
			t.errorf(line.number, "Invalid row in offsets file",
				"This row cannot be read: %v. If the line is only a remark, start it with #.", line.fault)
		case strings.Contains(line.text, "="):
			// A properties file, given by mistake, has secrets that a warning would show.
		case strings.ContainsFunc(line.text, unicode.IsDigit):
			t.warningf(line.number, "Line skipped in offsets file", "This line was taken for a title. Start it with # if it is one.")
		}
	}
	t.begun, t.strays = true, nil
}

// isTitle is the rule where no header follows, so that the first line may be a damaged row or a header
// with unknown names. A title has fewer cells than a row. It is a sentence, or holds nothing that a
// row or a header would.
func (t *table) isTitle(line string) bool {
	cells, _ := t.split(line)
	cells = trimEmpty(cells)
	data := twoNumbers().MatchString(line) || len(cells) > 1 && slices.ContainsFunc(cells, func(cell string) bool {
		_, isColumn := columnNamed(cell)
		return isColumn || isDigits(cell)
	})
	sentence := len(strings.Fields(line)) > 5
	return strings.Contains(line, "=") || (len(cells) < 3 || t.separator == blanks) && (sentence || !data)
}

// readToolMessage passes a tool's message on, and reports whether the line is one.
func (t *table) readToolMessage(number int, line string) bool {
	match := toolMessage().FindStringSubmatch(line)
	switch {
	case match == nil:
		return false
	case match[2] == "Error":
		t.errorf(number, "Offsets file records a failed export", "The tool that wrote this file said %q, so rows are missing. "+
			"Export again; kplan export also works while a group runs.", excerpt(match[1]))
	case match[2] != "":
		t.warningf(number, "Warning in offsets file", "The tool that wrote this file said %q.", excerpt(match[1]))
	}
	return true
}
