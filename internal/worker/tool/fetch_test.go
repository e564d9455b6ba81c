package tool

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/guard/shell"
)

func TestFetchGivesAPageAsText(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/docs/":
			fmt.Fprint(w, `<html><title>T</title><script>x()</script><nav>Menu</nav><h2>Use</h2><p>Call <b>it</b>,
				or see <a href="more">this</a>.<ul><li>caf&eacute;</ul><pre>a\n  <i>b</i></pre>`)
		case "/moved":
			http.Redirect(w, r, "/docs/", http.StatusFound)
		case "/binary":
			fmt.Fprint(w, "\x00\x01")
		case "/failure":
			http.Error(w, strings.Repeat(fakeKey+" ", 200), http.StatusInternalServerError)
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	b := newBench(t)
	expect.Equal(b, b.ok("fetch", args{"url": server.URL + "/moved"}),
		"T\n## Use\nCall it, or see this ("+server.URL+"/docs/more).\n- café\n```\na\\n  b\n```")
	b.fails("fetch", args{"url": server.URL + "/gone"}, "404 Not Found")
	failure := b.run("fetch", args{"url": server.URL + "/failure"}).Text
	expect.Lacks(b, failure, fakeKey[:8])
	expect.Lacks(b, failure, fakeKey[len(fakeKey)-8:])
	b.fails("fetch", args{"url": server.URL + "/binary"}, "not text")
	b.fails("fetch", args{"url": "file:///a"}, "starts with https://")
}

// The user's proxy stands in for every host, so nothing leaves this machine.
func TestFetchReachesOnlyTheHostsThatCommandsMay(t *testing.T) {
	asked := make(chan string, 10)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if asked <- r.Host; r.URL.Path == "/away" {
			http.Redirect(w, r, "http://refused.test/", http.StatusFound)
		}
		fmt.Fprint(w, "the page")
	}))
	defer proxy.Close()
	b := newBench(t)
	sh, err := shell.New(shell.Options{Root: b.box.Root, Environ: []string{"HTTP_PROXY=" + proxy.URL}, Hosts: onlyHost("allowed.test")})
	expect.OK(t, err)
	defer sh.Close()
	b.box = NewBox(Options{Root: b.box.Root, Shell: sh})
	expect.Equal(b, b.ok("fetch", args{"url": "http://allowed.test/"}), "the page")
	b.fails("fetch", args{"url": "http://refused.test/"}, "`network(refused.test)`")
	b.fails("fetch", args{"url": "http://allowed.test/away"}, "`network(refused.test)`")
	expect.Equal(b, []string{<-asked, <-asked}, []string{"allowed.test", "allowed.test"})
	expect.Equal(b, len(asked), 0)
}

type onlyHost string

func (h onlyHost) Decide(host string, _ bool) error {
	if host != string(h) {
		return errors.New("it is not allowed")
	}
	return nil
}

func (onlyHost) Ask(context.Context, string) error { return nil }
func (onlyHost) Refused(_, _ string)               {}
