package offsetfile

import (
	"strings"

	"kplan/internal/lazy"
	"kplan/internal/target"
)

// opensCheckpoint matches a file from the offsets folder of a Spark checkpoint: a version, then JSON.
var opensCheckpoint = lazy.Regexp(`^\s*[vV]\d+[ \t]*\n\s*\{`)

// readCheckpoint reads the version, the batch's metadata, and then a line for each of the query's sources.
func (c *collector) readCheckpoint() {
	versioned := false
	for number, line := range lines(c.text) {
		line = strings.TrimSpace(line)
		switch {
		case c.stopped:
			return
		case !versioned && !strings.EqualFold(line, "v1"):
			c.errorf(number, "Offsets file is too new", "It is a Spark checkpoint of version %s, and kplan reads only v1.", excerpt(line))
			return
		case !versioned:
			versioned = true
		case strings.Contains(fold(line), "batchwatermarkms"):
		case line == noValue:
			c.warningf(number, "Line skipped in offsets file", "This source of the Spark query has no offsets yet.")
		default:
			if source, ok := c.parseJSON(line, number); ok {
				c.readSpark(source)
			}
		}
	}
}

// readSpark reads offsets by topic and partition, as in startingOffsets: {"orders":{"0":23,"1":-2}}.
func (c *collector) readSpark(topics value) {
	const notKafka = "This is not a Kafka source's offsets by topic and partition. Remove the line from a copy of the file."
	if !topics.isObject() {
		c.errorf(topics.line, "Invalid JSON in offsets file", notKafka)
		return
	}
	for topic := range topics.children() {
		if !topic.isObject() {
			c.errorf(topic.line, "Invalid JSON in offsets file", notKafka)
			return
		}
		empty := true
		for partition := range topic.children() {
			if c.stopped {
				return
			}
			empty = false
			r, err := sparkRow(topic.key, partition.key, partition.cell())
			c.addJSON(partition.line, r, err)
		}
		if empty {
			c.errorf(topic.line, "Invalid row in offsets file", "The topic %q has no partitions. Give it some, or remove it.", excerpt(topic.key))
		}
	}
}

// sparkEnds are the numbers by which Spark names the ends of a log.
var sparkEnds = map[string]int64{"-2": target.RowEarliest, "-1": target.RowLatest}

func sparkRow(topic, partition, offset string) (row, error) {
	end, isEnd := sparkEnds[offset]
	if !isEnd {
		return threeCells.row([]string{topic, partition, offset})
	}
	r, err := threeCells.row([]string{topic, partition, "0"})
	r.offset = end
	return r, err
}
