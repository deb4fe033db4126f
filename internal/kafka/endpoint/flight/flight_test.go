package flight

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestALookUpOutlivesItsCallerAndIsKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cache Cache[int]
		calls := 0
		lookUp := func() Outcome[int] {
			calls++
			time.Sleep(time.Minute)
			return Outcome[int]{Value: calls, Keep: time.Hour}
		}
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := cache.Get(impatient, lookUp); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		for _, want := range []int{1, 1, 2} {
			if got, err := cache.Get(t.Context(), lookUp); got != want || err != nil {
				t.Errorf("got %d, %v; want %d", got, err, want)
			}
			time.Sleep(40 * time.Minute)
		}
	})
}
