package offsetfile

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"kplan/internal/addrs"
	"kplan/internal/lazy"
	"kplan/internal/target"
	"kplan/internal/words"
)

// noCommit is the offset of a row that shows noValue, as the Java tools' tables do.
const (
	noCommit int64 = math.MinInt64
	noValue        = "-"
)

// slot is one partition of one group. The group is empty where the file names none.
type slot struct {
	group string
	addrs.Partition
}

type row struct {
	slot
	offset int64
}

func describeOffset(offset int64) string {
	switch offset {
	case noCommit:
		return "no commit"
	case target.RowEarliest:
		return "the earliest offset"
	case target.RowLatest:
		return "the latest offset"
	}
	return fmt.Sprint("offset ", offset)
}

// errIdleMember marks the row that a table shows for a member with no partitions.
var errIdleMember = errors.New("the row names no partition")

// row reads the cells that the layout points at.
func (l layout) row(cells []string) (row, error) {
	cell := func(c column) string {
		if i := l.index[c]; i != absent && i < len(cells) {
			return cells[i]
		}
		return ""
	}
	for c := range columnCount {
		if l.index[c] != absent && cell(c) == "" {
			return row{}, fmt.Errorf("the %s is missing", c)
		}
	}
	r := row{slot{cell(groupColumn), addrs.Partition{Topic: cell(topicColumn)}}, noCommit}
	uncommitted := l.named && cell(offsetColumn) == noValue
	if uncommitted && cell(partitionColumn) == noValue {
		return row{}, errIdleMember
	}
	if !utf8.ValidString(r.group) {
		return row{}, fmt.Errorf("the group %q is not UTF-8; save the file as CSV in UTF-8", excerpt(r.group))
	}
	if len(r.Topic) > addrs.MaxTopicLength || !words.Plain(r.Topic, "._-") {
		return row{}, fmt.Errorf("%q is not a topic's name, which has up to %d letters, digits, dots, dashes and underscores",
			excerpt(r.Topic), addrs.MaxTopicLength)
	}
	number, err := parseNumber(partitionColumn, cell(partitionColumn))
	if err != nil {
		return row{}, err
	}
	if number >= addrs.MaxPartitions {
		return row{}, fmt.Errorf("the partition %d is past the limit of %d partitions; check the order of the columns",
			number, addrs.MaxPartitions)
	}
	r.Number = int32(number)
	if !uncommitted {
		r.offset, err = parseNumber(offsetColumn, cell(offsetColumn))
	}
	return r, err
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// The ways in which spreadsheets write a whole number. The first two mean one number in every locale.
var (
	zeroFraction = lazy.Regexp(`^\d{1,15}[.,]00?$`)
	grouped      = lazy.Regexp(`^[1-9]\d{0,2}((,\d{3}){2,}|(\.\d{3}){2,}|(['’\x{A0}\x{202F}]\d{3})+)$`)
	ambiguous    = lazy.Regexp(`^\d{1,3}[., ]\d{3}$`)
	scientific   = lazy.Regexp(`^\d+([.,]\d+)?[eE][+-]?\d+$`)
)

// parseNumber reads a partition or an offset, in any spelling that can mean only one number.
func parseNumber(c column, text string) (int64, error) {
	fault := func(reason string) (int64, error) { return 0, fmt.Errorf("the %s %q %s", c, excerpt(text), reason) }
	digits := text
	switch {
	case isDigits(text):
	case zeroFraction().MatchString(text):
		digits = text[:strings.IndexAny(text, ".,")]
	case grouped().MatchString(text):
		digits = fold(text)
	case ambiguous().MatchString(text):
		return fault("is ambiguous, since the separator may or may not mark thousands; write it with digits only")
	case scientific().MatchString(text):
		return fault("is in scientific notation, so a spreadsheet may have rounded it; take the exact number from the original file")
	case strings.HasPrefix(text, "-") && isDigits(text[1:]):
		return fault("is negative; write 0 or more, or remove the row")
	default:
		return fault("is not a whole number; write it with digits only")
	}
	n, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return fault("is larger than Kafka allows")
	}
	return n, nil
}
