package network

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/dns/dnsmessage"
)

const lookupTimeout = 5 * time.Second

var errNotThere = errors.New("no such host")

// parseQuery keeps only the id and the question, so that nothing else is carried out.
func parseQuery(data []byte) (query dnsmessage.Message, name string, err error) {
	var parser dnsmessage.Parser
	header, err := parser.Start(data)
	if err != nil {
		return query, "", err
	}
	question, err := parser.Question()
	query = dnsmessage.Message{Header: dnsmessage.Header{ID: header.ID, RecursionDesired: true}, Questions: []dnsmessage.Question{question}}
	return query, normal(question.Name.String()), err
}

// decideLookup returns the host that a name is asked for, and errNotThere if it is refused without a word.
func (g *Gate) decideLookup(name string) (host string, err error) {
	decide := func(name string) error {
		if slices.ContainsFunc(g.settings().proxies, func(proxy *url.URL) bool { return normal(proxy.Hostname()) == name }) {
			return nil
		}
		return g.decide(name, 0)
	}
	if err = decide(name); err == nil {
		return name, nil
	}
	if strings.HasSuffix(name, ".arpa") || strings.HasSuffix(name, ".invalid") {
		return name, errNotThere
	}
	for _, domain := range g.system().search {
		meant, searched := strings.CutSuffix(name, "."+normal(domain))
		if searched && decide(meant) == nil {
			return meant, nil
		}
		// The resolver made this name up, and tries the one that was meant before or after it.
		if dots := strings.Count(meant, "."); searched && dots > 0 && (dots < g.system().dots || !errors.Is(err, ErrUndecided)) {
			return name, errNotThere
		}
	}
	return name, err
}

// answer returns the reply to a query, or nil.
func (g *Gate) answer(transport string, server netip.AddrPort, data []byte) []byte {
	query, name, err := parseQuery(data)
	if err != nil {
		return nil
	}
	reply := query
	reply.Response, reply.RecursionAvailable = true, true
	question := query.Questions[0]
	resolve := func(address netip.Addr) {
		if question.Type == dnsmessage.TypeA {
			header := dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class}
			reply.Answers = []dnsmessage.Resource{{Header: header, Body: &dnsmessage.AResource{A: address.As4()}}}
		}
	}
	switch name, err := g.decideLookup(name); {
	case strings.HasSuffix(name, ".localhost"):
		resolve(loopback4)
	case err == nil:
		if data, err := g.exchange(transport, server, query, name); err == nil {
			return data
		}
		reply.RCode = dnsmessage.RCodeServerFailure
	case errors.Is(err, errNotThere):
		reply.RCode = dnsmessage.RCodeNameError
	case !errors.Is(err, ErrUndecided):
		_ = g.refuse(name, err)
		reply.RCode = dnsmessage.RCodeNameError
	case question.Type == dnsmessage.TypeA || question.Type == dnsmessage.TypeAAAA:
		resolve(g.standIn(name))
	case g.admit(name, 0) == nil:
		reply.RCode = dnsmessage.RCodeServerFailure // resolvers try again
	default:
		reply.RCode = dnsmessage.RCodeNameError
	}
	data, _ = reply.Pack() // it was parsed, so it packs
	return data
}

func (g *Gate) answerStream(client net.Conn, server netip.AddrPort) {
	for {
		query, err := readFrame(client)
		if err != nil || writeFrame(client, g.answer("tcp", server, query)) != nil {
			return
		}
	}
}

// vetQuery is for a resolver that takes answers only from the server's own address, as musl's does.
// It returns what may be sent there.
func (g *Gate) vetQuery(server netip.AddrPort, data []byte) ([]byte, error) {
	query, name, err := parseQuery(data)
	if err != nil {
		return nil, err
	}
	if name, err = g.decideLookup(name); err != nil && !errors.Is(err, errNotThere) {
		err = g.admit(name, 0)
	}
	if err != nil {
		// Silence would cost the resolver its whole time limit. It matches answers by their id.
		query.Questions[0].Name = dnsmessage.MustNewName("refused.invalid.")
	} else if _, err := g.exchange("udp", server, query, name); err != nil {
		return nil, err
	}
	return query.Pack()
}

// exchange asks the server, and learns which addresses belong to the name.
func (g *Gate) exchange(transport string, server netip.AddrPort, query dnsmessage.Message, name string) ([]byte, error) {
	data, err := query.Pack()
	if err != nil {
		return nil, err
	}
	conn, err := (&net.Dialer{Timeout: lookupTimeout}).DialContext(g.ctx, transport, server.String())
	if err != nil {
		return nil, err
	}
	defer g.hold(conn)()
	_ = conn.SetDeadline(time.Now().Add(lookupTimeout))
	if transport == "tcp" {
		if err = writeFrame(conn, data); err == nil {
			data, err = readFrame(conn)
		}
	} else if _, err = conn.Write(data); err == nil {
		var size int
		data = make([]byte, 4096)
		size, err = conn.Read(data)
		data = data[:size]
	}
	var reply dnsmessage.Message
	if err != nil || reply.Unpack(data) != nil {
		return data, err
	}
	for _, answer := range reply.Answers {
		switch body := answer.Body.(type) {
		case *dnsmessage.AResource:
			g.learn(name, netip.AddrFrom4(body.A))
		case *dnsmessage.AAAAResource:
			g.learn(name, netip.AddrFrom16(body.AAAA).Unmap())
		}
	}
	return data, nil
}

func readFrame(conn net.Conn) ([]byte, error) {
	var size uint16
	if err := binary.Read(conn, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	data := make([]byte, size)
	_, err := io.ReadFull(conn, data)
	return data, err
}

func writeFrame(conn net.Conn, data []byte) error {
	_, err := conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(data))), data...))
	return err
}
