package target

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"kplan/internal/lazy"
)

// ErrNotATime is wrapped by ParseTime for text that does not even look like a date.
var ErrNotATime = errors.New("not a time")

var (
	looksLikeDate = lazy.Regexp(`^\d{4}-\d\d-\d\d`)
	namedUTC      = lazy.Regexp(`(\+00:?00)?(UTC|GMT)$`)
	zoneless      = lazy.Regexp(`^\d{4}-\d\d-\d\d(T\d\d:\d\d(:\d\d([.,]\d+)?)?)?$`)
)

// millisDigits is the length from which a time since 1970 is in milliseconds, not seconds.
const millisDigits = 12

// ParseTime reads an RFC 3339 time, whose seconds may be left out, an HTTP date, or @ and the time
// since 1970. A zone is required, so that the result is the same on every machine.
func ParseTime(text string) (time.Time, error) {
	s := strings.TrimSpace(text)
	if digits, ok := strings.CutPrefix(s, "@"); ok {
		return parseEpoch(digits)
	}
	t, err := time.Parse("Mon, _2 Jan 2006 15:04:05 GMT", strings.Replace(s, "UTC", "GMT", 1))
	if err != nil {
		t, err = parseDate(s)
	}
	// Kafka reads a negative timestamp as "earliest", "latest" and the like.
	if err == nil && t.UnixMilli() < 0 {
		err = fmt.Errorf("%.80q is before 1970; use \"earliest\" for the start of the log", text)
	}
	return t.UTC(), err
}

func parseEpoch(digits string) (time.Time, error) {
	n, err := strconv.ParseUint(digits, 10, 63)
	t := time.Unix(int64(n), 0)
	if len(digits) >= millisDigits {
		t = time.UnixMilli(int64(n))
	}
	if err != nil || t.UTC().Year() > 9999 {
		return time.Time{}, fmt.Errorf("%.80q is not a time; after @ give the whole seconds or milliseconds since 1970", "@"+digits)
	}
	return t.UTC(), nil
}

func parseDate(text string) (time.Time, error) {
	if !looksLikeDate().MatchString(text) {
		return time.Time{}, fmt.Errorf("%.80q is %w; write one like 2027-01-02T14:05:00Z", text, ErrNotATime)
	}
	s := strings.ReplaceAll(strings.Replace(strings.ToUpper(text), " ", "T", 1), " ", "")
	s = namedUTC().ReplaceAllString(s, "Z")
	if zoneless().MatchString(s) {
		return time.Time{}, fmt.Errorf("%.80q has no time zone, so it means another moment on every machine; "+
			"write it like 2027-01-02T14:05:00Z or 2027-01-02T14:05:00+01:00", text)
	}
	for _, clock := range []string{"15:04:05", "15:04"} {
		for _, zone := range []string{"Z07:00", "Z0700", "Z07"} {
			if t, err := time.Parse("2006-01-02T"+clock+zone, s); err == nil {
				return t, nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("%.80q is not a valid time; write it like 2027-01-02T14:05:00Z", text)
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
	shortDuration = lazy.Regexp(strings.ReplaceAll(`^(?:#w)?(?:#d)?(?:#h)?(?:#m)?(?:#s)?(?:#ms)?$`, "#", amount))
	isoDuration   = lazy.Regexp(strings.ReplaceAll(`(?i)^P(?:#W)?(?:#D)?(?:T(?:#H)?(?:#M)?(?:#S)?)?$`, "#", amount))
)

// ParseDuration reads a positive duration such as "2h", "1d12h" or "PT2H". A day is 24 hours.
func ParseDuration(text string) (time.Duration, error) {
	s := strings.ReplaceAll(text, " ", "")
	match := shortDuration().FindStringSubmatch(s)
	if match == nil {
		match = isoDuration().FindStringSubmatch(s)
	}
	var total float64
	for i := 1; i < len(match); i++ {
		if n, err := strconv.ParseFloat(match[i], 64); err == nil {
			total += n * float64(durationUnits[i-1])
		}
	}
	if total < float64(time.Millisecond) || total >= math.MaxInt64 {
		return 0, fmt.Errorf("%.80q is not a positive duration; write one like \"90m\", \"2h\", \"1d12h\" or \"PT2H\"", text)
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
