package offsetfile

import (
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"iter"
	"strconv"
	"strings"

	"kplan/internal/lazy"
)

// formatVersion is the version that WriteJSON writes, and the newest that Parse reads.
const formatVersion = 1

// opensJSON tells JSON from a title, or a group's name, that starts with a bracket.
var opensJSON = lazy.Regexp(`^\s*(\[\s*($|[{\[\]"])|\{\s*($|["'}]))`)

// value is a piece of valid JSON, with its key if it is in an object. It keeps what decoding into a
// struct would hide: the line, a repeated key and a number's spelling.
type value struct {
	key, text string
	line      int
}

// children yields the members of an object or the elements of a list.
func (v value) children() iter.Seq[value] {
	return func(yield func(value) bool) {
		// The text is valid, so only the end of the members fails a read.
		decoder := jsontext.NewDecoder(strings.NewReader(v.text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		_, _ = decoder.ReadToken()
		child, counted := value{line: v.line}, 0
		for {
			if v.isObject() {
				key, _ := decoder.ReadToken()
				child.key = key.String()
			}
			raw, err := decoder.ReadValue()
			if err != nil {
				return
			}
			end := int(decoder.InputOffset())
			start := end - len(raw)
			child.text, child.line, counted = v.text[start:end], child.line+strings.Count(v.text[counted:start], "\n"), start
			if !yield(child) {
				return
			}
		}
	}
}

func (v value) isObject() bool { return v.text[0] == '{' }

func (v value) isList() bool { return v.text[0] == '[' }

// cell gives the text of a string or a number, and "" for any other value.
func (v value) cell() (text string) {
	if strings.IndexByte("-0123456789", v.text[0]) >= 0 {
		return v.text
	}
	_ = json.Unmarshal([]byte(v.text), &text)
	return text
}

// parseJSON checks a document that starts on the given line.
func (c *collector) parseJSON(text string, line int) (value, bool) {
	var raw json.RawMessage
	err := json.Unmarshal([]byte(text), &raw)
	if syntax, broken := errors.AsType[*json.SyntaxError](err); broken {
		c.errorf(line+strings.Count(text[:max(syntax.Offset-1, 0)], "\n"), "Invalid JSON in offsets file", "The JSON breaks off here: %v.", err)
		return value{}, false
	}
	above, _, _ := strings.Cut(text, string(raw[0]))
	return value{text: strings.TrimSpace(text), line: line + strings.Count(above, "\n")}, true
}

func (c *collector) readJSON() {
	document, ok := c.parseJSON(c.text, 1)
	if !ok {
		return
	}
	if document.isList() {
		c.readList(document, keysAsColumns)
		return
	}
	var connect []value
	allObjects := true
	for member := range document.children() {
		switch key := fold(member.key); {
		case key == "formatversion" && !member.isObject():
			c.readExport(document, member.cell())
			return
		case key == "offsets" && member.isList():
			connect = append(connect, member)
		}
		allObjects = allObjects && member.isObject()
	}
	switch {
	case allObjects:
		c.readSpark(document)
	case len(connect) == 1:
		c.readList(connect[0], connectRow)
	default:
		c.unknownJSON()
	}
}

func (c *collector) unknownJSON() {
	c.errorf(0, "Unknown kind of JSON in offsets file", `Give a list of objects with "topic", "partition" and "offset", Spark's offsets `+
		`by topic and partition, a sink connector's "offsets", or what kplan export wrote, which has "format_version": "%d".`, formatVersion)
}

// readExport reads what WriteJSON wrote.
func (c *collector) readExport(document value, version string) {
	switch n, _ := strconv.Atoi(version); {
	case n > formatVersion:
		c.errorf(0, "Offsets file is too new", "It has format version %d, and this kplan reads version %d. Upgrade kplan.", n, formatVersion)
		return
	case n != formatVersion:
		c.unknownJSON()
		return
	}
	for member := range document.children() {
		if _, isColumn := columnNamed(member.key); isColumn {
			c.errorf(member.line, "Invalid JSON in offsets file", "%q belongs in each row, not beside them.", member.key)
		} else if fold(member.key) == "commits" {
			c.readList(member, keysAsColumns)
		}
	}
}

// readList reads a row from each element.
func (c *collector) readList(list value, read func(element value) (row, error)) {
	for element := range list.children() {
		if c.stopped {
			return
		}
		r, err := read(element)
		c.addJSON(element.line, r, err)
	}
}

// keysAsColumns reads an object whose keys are the names of columns.
func keysAsColumns(object value) (row, error) {
	var keys, cells []string
	for member := range object.children() {
		keys, cells = append(keys, member.key), append(cells, member.cell())
	}
	return namedRow(keys, cells)
}

func namedRow(names, cells []string) (row, error) {
	l, err := namedLayout(names)
	if err != nil {
		return row{}, err
	}
	return l.row(cells)
}

func (c *collector) addJSON(line int, r row, err error) {
	if err != nil {
		c.errorf(line, "Invalid row in offsets file", "This row cannot be read: %v.", err)
		return
	}
	c.add(line, r)
}
