package plan

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestParseTime(t *testing.T) {
	want := time.Date(2027, 1, 2, 13, 5, 0, 0, time.UTC)
	for _, text := range []string{"2027-01-02T13:05:00Z", "2027-01-02t13:05z", "2027-01-02 18:35:00 +05:30", "2027-01-02T14:05:00.000+0100", "2027-01-02T08:05-05"} {
		if got, err := ParseTime(text); err != nil || !got.Equal(want) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for text, why := range map[string]string{
		"2027-01-02T13:05:00": "no time zone", "2027-01-02": "no time zone", "1767225600": "not a time", "02/01/2027": "not a time",
		"2027-02-30T13:05:00Z": "not a valid time", "2027-01-02 13:05 CET": "not a valid time", "1969-12-31T23:59:59.998Z": "before 1970",
	} {
		if _, err := ParseTime(text); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"2h": 2 * time.Hour, "1d12h": 36 * time.Hour, "PT2H": 2 * time.Hour, "p1dt30m": 24*time.Hour + 30*time.Minute, "1.5h": 90 * time.Minute, "250ms": 250 * time.Millisecond,
		// A month or a year has no fixed length, and 2M might be either minutes or months.
		"": 0, "2": 0, "-2h": 0, "0s": 0, "P1M": 0, "2M": 0, "1y": 0, "99999999w": 0,
	} {
		if got, err := ParseDuration(text); got != want || (err == nil) != (want != 0) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestWhatIsFormattedParses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at := time.UnixMilli(rapid.Int64Range(0, 1<<43).Draw(t, "time"))
		if got, err := ParseTime(FormatTime(at)); err != nil || !got.Equal(at) {
			t.Fatal(got, err)
		}
		d := time.Duration(rapid.Int64Range(1, 1<<38).Draw(t, "duration")) * time.Millisecond
		if got, err := ParseDuration(FormatDuration(d)); err != nil || got != d {
			t.Fatal(got, err)
		}
		var set PartitionSet
		set.AddTopic("t", rapid.SliceOfN(rapid.Int32Range(0, 30), 1, 40).Draw(t, "numbers"))
		if got, err := ParseNumbers(set["t"].String()); err != nil || !slices.Equal(got, set["t"]) {
			t.Fatal(got, err)
		}
	})
}

func TestPatternsMatchWholeNames(t *testing.T) {
	names := []string{"a", "a*", "a.b", "a/b", "old:a", "axb", "a\nb"}
	for pattern, want := range map[Pattern][]string{
		"a": {"a"}, "a*": {"a*"}, "a.*": {"a.b"}, "a?b": {"a.b", "a/b", "axb", "a\nb"}, "*:a": {"old:a"}, "b": nil, "[a]*": nil,
	} {
		if got := pattern.Select(names); !slices.Equal(got, want) {
			t.Errorf("%q: got %q", pattern, got)
		}
	}
}

func TestDidYouMean(t *testing.T) {
	known := []string{"billing", "Billings", "shipping", "hidden"}
	for given, want := range map[string]string{"biling": ` Did you mean "billing" or "Billings"?`, "regoin": "", "BILLING": ` Did you mean "billing" or "Billings"?`} {
		if got := DidYouMean(given, known); got != want {
			t.Errorf("%s: got %q", given, got)
		}
	}
}

func FuzzParsers(f *testing.F) {
	for _, seed := range []string{"2027-01-02T14:05:00+01:00", "1d12h", "PT2H", "0,3,5-7", "a*?", `{"kplan_saved_plan":1,"plan":{}}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if at, err := ParseTime(text); err == nil && at.UnixMilli() < 0 {
			t.Errorf("the time %v would mean something else to Kafka", at)
		}
		if d, err := ParseDuration(text); err == nil && d <= 0 {
			t.Errorf("the duration %v is not positive", d)
		}
		if numbers, err := ParseNumbers(text); err == nil && (!slices.IsSorted(numbers) || numbers[0] < 0 || numbers[len(numbers)-1] >= MaxPartitions) {
			t.Errorf("got the partitions %v", numbers)
		}
		if got := Pattern(text).Select([]string{"other", text}); !slices.Equal(got, []string{text}) {
			t.Errorf("a literal name selects %q", got)
		}
		Pattern(text).Select([]string{"other"})
		if p, err := Decode([]byte(text)); err == nil && p == nil {
			t.Error("no plan and no error")
		}
	})
}
