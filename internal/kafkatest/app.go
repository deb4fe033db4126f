package kafkatest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// CommitStyle is how an application commits.
type CommitStyle string

// The styles of commit.
const (
	AutoCommit  CommitStyle = ""      // as the properties say; Java's default is every 5 s
	SyncCommit  CommitStyle = "sync"  // commitSync after each batch
	AsyncCommit CommitStyle = "async" // commitAsync after each batch
)

// Reaction is what an application does on meeting its poison record.
type Reaction string

// The reactions to a poison record.
const (
	Retry Reaction = "retry" // seek back to it and poll again
	Close Reaction = "close" // commit up to it, leave the group and exit
	Crash Reaction = "crash" // halt the whole JVM, with no commit and no goodbye
	Hang  Reaction = "hang"  // never poll again, while heartbeats go on
)

// Poison names a record that an application cannot process.
type Poison struct {
	Partition Partition
	Offset    int64
	Reaction  Reaction
}

// AppConfig describes a Java application. It starts from the earliest offset unless told otherwise.
type AppConfig struct {
	Bootstrap      string // may be left to PropertiesFile, as may Group
	Group          string
	Topics         []string
	Pattern        string // a Java regular expression, instead of Topics
	Commit         CommitStyle
	Work           time.Duration // spent on each batch
	PropertiesFile string
	Properties     []string // KEY=VALUE; these override the file
	Poison         *Poison
	// OnEvent, if set, receives each event in order instead of [App.Events]. It must not block.
	OnEvent func(Event)
}

func (c AppConfig) settings() []string {
	settings := []string{fmt.Sprint("app.work.ms=", c.Work.Milliseconds())}
	for key, value := range map[string]string{
		"bootstrap.servers": c.Bootstrap,
		"group.id":          c.Group,
		"app.topics":        strings.Join(c.Topics, ","),
		"app.pattern":       c.Pattern,
		"app.commit":        string(c.Commit),
		"app.file":          c.PropertiesFile,
	} {
		if value != "" {
			settings = append(settings, key+"="+value)
		}
	}
	if p := c.Poison; p != nil {
		settings = append(settings,
			fmt.Sprintf("app.poison=%s %d %d", p.Partition.Topic, p.Partition.Index, p.Offset),
			"app.reaction="+string(p.Reaction))
	}
	return append(settings, c.Properties...)
}

// An App is one Java consumer with an ordinary poll loop.
type App struct {
	jvm     *JVM
	id      string
	ownsJVM bool
	onEvent func(Event)
	exited  chan struct{}
	closing sync.Once

	mu      sync.Mutex
	events  []Event
	changed chan struct{} // closed and replaced at each event
}

// StartApp runs an application in a process of its own, with the client of the given Kafka release.
// The caller must call Close or Kill.
func StartApp(version string, config AppConfig) (*App, error) {
	jvm, err := StartJVM(version)
	if err != nil {
		return nil, err
	}
	app, err := jvm.StartApp(config)
	if err != nil {
		jvm.Kill()
		return nil, err
	}
	app.ownsJVM = true
	return app, nil
}

func (a *App) report(e Event) {
	if e.Kind == Exited {
		defer close(a.exited)
	}
	if a.onEvent != nil {
		a.onEvent(e)
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.events = append(a.events, e)
	close(a.changed)
	a.changed = make(chan struct{})
}

// Events returns the events so far, oldest first.
func (a *App) Events() []Event {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clip(a.events)
}

// Await returns the first event that matches, past or future, offering each to match once and in order.
func (a *App) Await(ctx context.Context, match func(Event) bool) (Event, error) {
	for seen := 0; ; {
		a.mu.Lock()
		fresh, changed := a.events[seen:], a.changed
		a.mu.Unlock()
		for _, e := range fresh {
			if match(e) {
				return e, nil
			}
			if e.Kind == Exited {
				return Event{}, fmt.Errorf("the application exited: %s", e.Message)
			}
		}
		seen += len(fresh)
		select {
		case <-changed:
		case <-ctx.Done():
			return Event{}, ctx.Err()
		}
	}
}

// Unsubscribe makes the application leave its group and stay running.
func (a *App) Unsubscribe() error { return a.jvm.order("unsubscribe", a.id) }

// Close shuts the application down cleanly and waits for that, giving up on one that hangs.
func (a *App) Close() {
	a.closing.Do(func() {
		if a.jvm.order("close", a.id) == nil {
			select {
			case <-a.exited:
			case <-time.After(15 * time.Second):
			}
		}
		if a.ownsJVM {
			a.jvm.Kill()
		}
	})
}

// Kill ends the application's process at once, with every other application in it.
func (a *App) Kill() { a.jvm.Kill() }
