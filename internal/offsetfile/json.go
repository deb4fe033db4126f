package offsetfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// formatVersion is the version that WriteJSON writes, and the newest that Parse reads.
const formatVersion = 1

// maxKeys bounds the keys of one row.
const maxKeys = 100

// startsAsJSON tells JSON from a title, or a group's name, that starts with a bracket.
func startsAsJSON(text string) bool {
	text = strings.TrimSpace(text)
	if text == "" {
		return false
	}
	rest := strings.TrimSpace(text[1:])
	opens := func(first byte, second string) bool {
		return text[0] == first && (rest == "" || strings.IndexByte(second, rest[0]) >= 0)
	}
	return opens('[', `{[]"`) || opens('{', `"'}`)
}

// jsonFile reads a list of rows, either bare or as the "commits" of what WriteJSON wrote. It walks
// the tokens, because decoding into a struct would hide lines and let a repeated key win.
type jsonFile struct {
	*collector
	decoder *json.Decoder
	// line is the line on which the byte at counted lies.
	line, counted int
	// keys are those of the latest valid row, and layout is what they mean.
	keys   []string
	layout layout
}

func readJSON(c *collector, text string) {
	f := &jsonFile{collector: c, decoder: json.NewDecoder(strings.NewReader(text)), line: 1}
	f.decoder.UseNumber()
	// The version comes first wherever it stands, since it decides what the rest means.
	var document struct {
		Version json.RawMessage `json:"format_version"`
	}
	var syntax *json.SyntaxError
	if err := json.Unmarshal([]byte(text), &document); errors.As(err, &syntax) {
		c.errorf(f.lineAt(max(syntax.Offset-1, 0)), "Invalid JSON in offsets file", "The JSON breaks off here: %v.", err)
		return
	}
	var err error
	if strings.HasPrefix(strings.TrimSpace(text), "[") {
		err = f.readList()
	} else if f.checkVersion(scalar(document.Version)) {
		err = f.readDocument()
	}
	if err != nil {
		c.errorf(f.here(), "Invalid JSON in offsets file", "This cannot be read: %v.", err)
	}
}

func (f *jsonFile) checkVersion(text string) bool {
	version, err := strconv.Atoi(text)
	switch {
	case err == nil && version == formatVersion:
		return true
	case err == nil && version > formatVersion:
		f.errorf(0, "Offsets file is too new", "It has format version %d, and this kplan reads version %d. Upgrade kplan.", version, formatVersion)
	default:
		f.errorf(0, "Unknown kind of JSON in offsets file", `Give a list of objects with "topic", "partition" and "offset", `+
			`or what kplan export wrote, which has "format_version": "%d".`, formatVersion)
	}
	return false
}

// lineAt must be asked about offsets in ascending order.
func (f *jsonFile) lineAt(offset int64) int {
	f.line += strings.Count(f.text[f.counted:offset], "\n")
	f.counted = int(offset)
	return f.line
}

func (f *jsonFile) here() int { return f.lineAt(f.decoder.InputOffset()) }

// each calls read for every element of the list, or member of the object, that comes next.
func (f *jsonFile) each(open json.Delim, what string, read func() error) error {
	token, err := f.decoder.Token()
	if err != nil {
		return err
	}
	if token != open {
		return fmt.Errorf("%s is expected", what)
	}
	for f.decoder.More() && !f.stopped {
		if err := read(); err != nil {
			return err
		}
	}
	_, err = f.decoder.Token()
	return err
}

func (f *jsonFile) key() (string, error) {
	token, err := f.decoder.Token()
	key, _ := token.(string)
	return key, err
}

func (f *jsonFile) readDocument() error {
	return f.each('{', "an object", func() error {
		key, err := f.key()
		if err != nil {
			return err
		}
		if key == "commits" {
			return f.readList()
		}
		if _, known := columnNamed(key); known {
			return fmt.Errorf("%q belongs in each row, not beside them", key)
		}
		return f.decoder.Decode(new(json.RawMessage))
	})
}

func (f *jsonFile) readList() error { return f.each('[', "a list of rows", f.readRow) }

func (f *jsonFile) readRow() error {
	var keys, cells []string
	var value json.RawMessage
	line := 0
	err := f.each('{', `an object with "topic", "partition" and "offset"`, func() error {
		if line == 0 {
			line = f.here()
		}
		if len(keys) == maxKeys {
			return fmt.Errorf("a row may have at most %d keys", maxKeys)
		}
		key, err := f.key()
		if err != nil {
			return err
		}
		err = f.decoder.Decode(&value)
		keys, cells = append(keys, key), append(cells, scalar(value))
		return err
	})
	if err != nil {
		return err
	}
	if line == 0 {
		line = f.here()
	}
	if r, err := f.parseRow(keys, cells); err != nil {
		f.errorf(line, "Invalid row in offsets file", "This row cannot be read: %v.", err)
	} else {
		f.add(line, r)
	}
	return nil
}

func (f *jsonFile) parseRow(keys, cells []string) (row, error) {
	if f.keys == nil || !slices.Equal(keys, f.keys) {
		l, err := namedLayout(keys)
		if err != nil {
			return row{}, err
		}
		f.keys, f.layout = keys, l
	}
	return f.layout.row(cells)
}

// scalar gives the text of a valid string or number, and "" for any other value. A number keeps its
// spelling, so that none is rounded on the way.
func scalar(value json.RawMessage) string {
	switch {
	case len(value) == 0:
		return ""
	case value[0] == '-' || isDigit(rune(value[0])):
		return string(value)
	case value[0] == '"' && !slices.Contains(value, '\\'):
		return string(value[1 : len(value)-1])
	}
	var text string
	if json.Unmarshal(value, &text) != nil {
		return ""
	}
	return text
}
