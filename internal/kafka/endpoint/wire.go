package endpoint

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"
)

// maxProbeResponse is far above a list of versions, mechanisms or brokers.
const maxProbeResponse = 4 << 20

// wire sends single requests for a probe. A kgo.Client cannot serve: it logs in as part of
// connecting, and does not tell which step failed or what the broker offered.
type wire struct {
	net.Conn
	versions    map[int16]int16
	correlation int32
}

// foreignError is an answer that is not a Kafka response.
type foreignError struct{ start []byte }

func (*foreignError) Error() string { return "the answer is not a Kafka response" }

// isTLS reports whether the answer starts like a TLS alert record.
func (e *foreignError) isTLS() bool { return bytes.HasPrefix(e.start, []byte{21, 3}) }

func (e *foreignError) finding() *finding {
	if bytes.HasPrefix(e.start, []byte("HTTP")) {
		return found(NotKafka, "An HTTP server answers there. Give a broker's port, not that of a REST proxy, schema registry or console.")
	}
	return found(NotKafka, "Something answers there, but not in Kafka's protocol. Check the port.")
}

// request sends req in the highest version that both sides know, or version 0 before that is known.
func (w *wire) request(req kmsg.Request) (kmsg.Response, error) {
	req.SetVersion(min(req.MaxVersion(), w.versions[req.Key()]))
	w.correlation++
	// A web server answers only after a line has ended, which the client id provides for.
	formatter := kmsg.NewRequestFormatter(kmsg.FormatterClientID("kplan-probe\n"))
	if _, err := w.Write(formatter.AppendRequest(nil, req, w.correlation)); err != nil {
		return nil, err
	}

	head := make([]byte, 8)
	if _, err := io.ReadFull(w, head[:4]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(head)
	if size < 5 || size > maxProbeResponse {
		return nil, &foreignError{head}
	}
	if _, err := io.ReadFull(w, head[4:]); err != nil {
		return nil, err
	}
	if int32(binary.BigEndian.Uint32(head[4:])) != w.correlation {
		return nil, &foreignError{head}
	}
	body := make([]byte, size-4)
	if _, err := io.ReadFull(w, body); err != nil {
		return nil, err
	}
	if req.IsFlexible() {
		// The header's tagged fields, of which Kafka defines none.
		body = body[1:]
	}
	resp := req.ResponseKind()
	if resp.ReadFrom(body) != nil {
		return nil, &foreignError{head}
	}
	return resp, nil
}

func (w *wire) learnVersions() error {
	resp, err := w.request(kmsg.NewPtrApiVersionsRequest())
	if err != nil {
		return err
	}
	w.versions = map[int16]int16{}
	for _, api := range resp.(*kmsg.ApiVersionsResponse).ApiKeys {
		w.versions[api.ApiKey] = api.MaxVersion
	}
	return nil
}

// handshake proposes a mechanism, and returns those that the listener offers.
func (w *wire) handshake(mechanism string) ([]string, error) {
	resp, err := w.request(&kmsg.SASLHandshakeRequest{Mechanism: mechanism})
	if err != nil {
		return nil, err
	}
	answer := resp.(*kmsg.SASLHandshakeResponse)
	return answer.SupportedMechanisms, kerr.ErrorForCode(answer.ErrorCode)
}

// authenticate runs the exchange that follows a handshake.
func (w *wire) authenticate(ctx context.Context, mechanism sasl.Mechanism, address string) error {
	session, message, err := mechanism.Authenticate(ctx, address)
	for done := false; err == nil && !done; {
		var resp kmsg.Response
		if resp, err = w.request(&kmsg.SASLAuthenticateRequest{SASLAuthBytes: message}); err != nil {
			break
		}
		answer := resp.(*kmsg.SASLAuthenticateResponse)
		if err = kerr.ErrorForCode(answer.ErrorCode); err == nil {
			done, message, err = session.Challenge(answer.SASLAuthBytes)
		}
	}
	return err
}
