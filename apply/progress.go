package apply

import "time"

// Progress is told what is being done, or waited for, on a group; or, with an empty address, by the
// run as a whole. It is called concurrently, and again and again while nothing changes. Nil is silent.
type Progress func(address, doing string)

func (p Progress) say(address, doing string) {
	if p != nil {
		p(address, doing)
	}
}

// During reports work that is usually over at once, if it turns out not to be. Call done when it is.
func (p Progress) During(doing string) (done func()) {
	const noticeable = 2 * time.Second
	ticker, stop := time.NewTicker(noticeable), make(chan struct{})
	go func() {
		for {
			select {
			case <-ticker.C:
				p.say("", doing)
			case <-stop:
				return
			}
		}
	}()
	return func() { close(stop) }
}
