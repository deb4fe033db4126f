package kafkatest

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A Request is one request passing through a proxy.
type Request struct {
	Key      kmsg.Key
	Version  int16
	ClientID string

	correlation int32
	rest        []byte // the header's tagged fields, if the version has them, and the body
}

func parseRequest(frame []byte) (*Request, error) {
	r := kbin.Reader{Src: frame[4:]}
	request := &Request{Key: kmsg.Key(r.Int16()), Version: r.Int16(), correlation: r.Int32()}
	if id := r.NullableString(); id != nil {
		request.ClientID = *id
	}
	request.rest = r.Src
	return request, r.Complete()
}

// Decode parses the request's body.
func (r *Request) Decode() (kmsg.Request, error) {
	body := r.Key.Request()
	if body == nil {
		return nil, fmt.Errorf("unknown API key %d", r.Key)
	}
	body.SetVersion(r.Version)
	return body, body.ReadFrom(skipHeaderTags(r.rest, body.IsFlexible()))
}

func skipHeaderTags(message []byte, flexible bool) []byte {
	r := kbin.Reader{Src: message}
	if flexible {
		kmsg.SkipTags(&r)
	}
	return r.Src
}

// rewriteAddresses replaces each broker's address in a response by what front returns for it.
func rewriteAddresses(request *Request, frame []byte, front func(string) (string, error)) ([]byte, error) {
	if request.Key != kmsg.Metadata && request.Key != kmsg.FindCoordinator {
		return frame, nil
	}
	response := request.Key.Response()
	response.SetVersion(request.Version)
	body := skipHeaderTags(frame[8:], response.IsFlexible())
	if err := response.ReadFrom(body); err != nil {
		return nil, err
	}

	var errs []error
	replace := func(host *string, port *int32) {
		if *host == "" { // an error in place of an address
			return
		}
		addr, err := front(net.JoinHostPort(*host, strconv.Itoa(int(*port))))
		if err != nil {
			errs = append(errs, err)
			return
		}
		ours := netip.MustParseAddrPort(addr)
		*host, *port = ours.Addr().String(), int32(ours.Port())
	}
	switch r := response.(type) {
	case *kmsg.MetadataResponse:
		for i := range r.Brokers {
			replace(&r.Brokers[i].Host, &r.Brokers[i].Port)
		}
	case *kmsg.FindCoordinatorResponse:
		replace(&r.Host, &r.Port)
		for i := range r.Coordinators {
			replace(&r.Coordinators[i].Host, &r.Coordinators[i].Port)
		}
	}

	rewritten := response.AppendTo(slices.Clone(frame[:len(frame)-len(body)]))
	binary.BigEndian.PutUint32(rewritten, uint32(len(rewritten)-4))
	return rewritten, errors.Join(errs...)
}
