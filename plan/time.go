package plan

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// ErrNotATime is wrapped by ParseTime for text that does not even look like a date.
var ErrNotATime = errors.New("not a time")

var (
	looksLikeDate = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)
	zoneless      = regexp.MustCompile(`^\d{4}-\d\d-\d\d(T\d\d:\d\d(:\d\d([.,]\d+)?)?)?$`)
)

// ParseTime reads an RFC 3339 time, whose seconds may be left out. A zone is required, so that the
// result is the same on every machine.
func ParseTime(text string) (time.Time, error) {
	s := strings.ToUpper(strings.TrimSpace(text))
	if !looksLikeDate.MatchString(s) {
		return time.Time{}, fmt.Errorf("%q is %w; write one like 2027-01-02T14:05:00Z", text, ErrNotATime)
	}
	s = strings.ReplaceAll(strings.Replace(s, " ", "T", 1), " ", "")
	if zoneless.MatchString(s) {
		return time.Time{}, fmt.Errorf("%q has no time zone, so it means another moment on every machine; "+
			"write it like 2027-01-02T14:05:00Z or 2027-01-02T14:05:00+01:00", text)
	}
	for _, clock := range []string{"15:04:05", "15:04"} {
		for _, zone := range []string{"Z07:00", "Z0700", "Z07"} {
			t, err := time.Parse("2006-01-02T"+clock+zone, s)
			if err != nil {
				continue
			}
			// Kafka reads a negative timestamp as "earliest", "latest" and the like.
			if t.UnixMilli() < 0 {
				return time.Time{}, fmt.Errorf("%q is before 1970; use \"earliest\" for the start of the log", text)
			}
			return t.UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a valid time; write it like 2027-01-02T14:05:00Z", text)
}

// FormatTime writes a time in UTC, in a form that ParseTime reads.
func FormatTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.999Z") }

const (
	day    = 24 * time.Hour
	amount = `(\d+(?:\.\d+)?)`
)

// Both forms capture weeks, days, hours, minutes, seconds and then, if they have them, milliseconds.
var (
	durationUnits = []time.Duration{7 * day, day, time.Hour, time.Minute, time.Second, time.Millisecond}
	shortDuration = regexp.MustCompile(strings.ReplaceAll(`^(?:#w)?(?:#d)?(?:#h)?(?:#m)?(?:#s)?(?:#ms)?$`, "#", amount))
	isoDuration   = regexp.MustCompile(strings.ReplaceAll(`(?i)^P(?:#W)?(?:#D)?(?:T(?:#H)?(?:#M)?(?:#S)?)?$`, "#", amount))
)

// ParseDuration reads a positive duration such as "2h", "1d12h" or "PT2H". A day is 24 hours.
func ParseDuration(text string) (time.Duration, error) {
	s := strings.ReplaceAll(text, " ", "")
	match := shortDuration.FindStringSubmatch(s)
	if match == nil {
		match = isoDuration.FindStringSubmatch(s)
	}
	var total float64
	for i := 1; i < len(match); i++ {
		if n, err := strconv.ParseFloat(match[i], 64); err == nil {
			total += n * float64(durationUnits[i-1])
		}
	}
	if total < float64(time.Millisecond) || total >= math.MaxInt64 {
		return 0, fmt.Errorf("%q is not a positive duration; write one like \"90m\", \"2h\", \"1d12h\" or \"PT2H\"", text)
	}
	return time.Duration(total).Round(time.Millisecond), nil
}

// FormatDuration writes a duration to the millisecond, in a form that ParseDuration reads.
func FormatDuration(d time.Duration) string {
	var b strings.Builder
	for i, name := range []string{"d", "h", "m", "s", "ms"} {
		if unit := durationUnits[i+1]; d >= unit {
			fmt.Fprintf(&b, "%d%s", int64(d/unit), name)
			d %= unit
		}
	}
	if b.Len() == 0 {
		return "0s"
	}
	return b.String()
}
