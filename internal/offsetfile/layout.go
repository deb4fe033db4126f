package offsetfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// column is one of the things that a row says.
type column int

const (
	groupColumn column = iota
	topicColumn
	partitionColumn
	offsetColumn
	columnCount
)

func (c column) String() string { return [...]string{"group", "topic", "partition", "offset"}[c] }

// absent is the index of a column that a layout lacks.
const absent = -1

// layout says which cell of a row holds which column.
type layout struct {
	index [columnCount]int
	// named is set when a header gave the layout.
	named bool
}

// The layouts of rows that have no header.
var (
	threeCells = layout{index: [...]int{absent, 0, 1, 2}}
	fourCells  = layout{index: [...]int{0, 1, 2, 3}}
)

var errNotHeader = errors.New(`"topic", "partition" and "offset" are all needed`)

// namedLayout reads the cells of a header, or the keys of a JSON object. It returns errNotHeader
// unless they name a topic and a partition.
func namedLayout(names []string) (layout, error) {
	l := layout{index: [...]int{absent, absent, absent, absent}, named: true}
	var doubt error
	for i, name := range names {
		c, known := columnNamed(name)
		switch {
		case !known && mayBeTheOffset(name):
			doubt = fmt.Errorf("%q may or may not be the offset to move to; call that one \"offset\" and remove the others", excerpt(name))
		case !known:
		case l.index[c] != absent:
			doubt = fmt.Errorf("both %q and %q name the %s; remove one", excerpt(names[l.index[c]]), excerpt(name), c)
		default:
			l.index[c] = i
		}
	}
	switch {
	case l.index[topicColumn] == absent || l.index[partitionColumn] == absent:
		return l, errNotHeader
	case doubt == nil && l.index[offsetColumn] == absent:
		return l, errors.New(`nothing is called "offset" or "CURRENT-OFFSET"`)
	case doubt == nil && l.index[groupColumn] == absent:
		// Ignoring a group column would give one group's offsets to another.
		if i := slices.IndexFunc(names, func(name string) bool { return strings.Contains(fold(name), "group") }); i >= 0 {
			return l, fmt.Errorf("%q may or may not name the group; call it \"group\" or remove it", excerpt(names[i]))
		}
	}
	return l, doubt
}

func columnNamed(name string) (column, bool) {
	switch fold(name) {
	case "group", "groupid", "groupname", "consumergroup", "consumergroupid":
		return groupColumn, true
	case "topic", "topicname":
		return topicColumn, true
	case "partition", "partitionid", "partitionnumber":
		return partitionColumn, true
	case "offset", "currentoffset", "committedoffset", "newoffset", "targetoffset", "startoffset":
		return offsetColumn, true
	}
	return 0, false
}

// mayBeTheOffset holds for a name such as "corrected offset", which it would be a guess to ignore.
func mayBeTheOffset(name string) bool {
	folded := fold(name)
	return strings.Contains(folded, "offset") && folded != "logendoffset" && folded != "logstartoffset" && folded != "offsetlag"
}

// fold keeps only letters and digits, which makes "CURRENT-OFFSET", "Current offset" and "currentOffset" equal.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}
