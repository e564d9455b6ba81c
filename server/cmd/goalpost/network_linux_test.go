package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sys/unix"

	"goalpost/internal/dev/e2e"
	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
	"goalpost/internal/guard/shell"
	"goalpost/internal/rpc/client"
	"goalpost/protocol"
)

// These tests run in a network namespace with no way out, where every address in 192.0.2.0/24 is
// another host that the test itself plays.
const (
	systemVariable = "GOALPOST_TEST_SYSTEM"
	setUpNetwork   = `ip link set lo up && ip address add 198.51.100.1/32 dev lo &&
		ip route add local 192.0.2.0/24 dev lo src 198.51.100.1 &&
		printf 'nameserver 192.0.2.53\nsearch office.test\noptions ndots:2\n' > "$1/resolv.conf" &&
		mount --bind "$1/resolv.conf" /etc/resolv.conf &&
		printf '127.0.0.1 localhost\n192.0.2.1 pypi.org listed.test\n' > "$1/hosts" && mount --bind "$1/hosts" /etc/hosts &&
		shift && exec "$@"`
	canary = "canary"
	nobody = 65534
)

// The systems that the sandbox is tried on.
const (
	asRoot      = "root"
	asUser      = "an ordinary user"
	inContainer = "a container" // no namespaces, and no pidfd_getfd
	supervised  = "under another supervisor"
)

// isolated runs the test again in a namespace for each system, and returns nil. There it returns the other hosts.
func isolated(t *testing.T, systems ...string) *internet {
	if _, err := shell.SandboxAvailable(); err != nil || os.Geteuid() != 0 {
		t.Skip("this needs a sandbox, and root to make a network")
	}
	if system := os.Getenv(systemVariable); system != "" {
		return startInternet(t, system)
	}
	t.Parallel()
	name, binary := t.Name(), e2e.Binary(t)
	for _, system := range systems {
		t.Run(system, func(t *testing.T) {
			t.Parallel()
			again := exec.Command("sh", "-c", setUpNetwork, "sh", t.TempDir(), os.Args[0], "-test.v", "-test.run", "^"+name+"$")
			again.Env = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "GOALPOST_BIN=" + binary, systemVariable + "=" + system}
			again.SysProcAttr = &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNET | unix.CLONE_NEWNS}
			if output, err := again.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS") {
				t.Fatalf("%v\n%s", err, output)
			}
		})
	}
	return nil
}

// internet is every other host. Each answers "hello from HOST", and one is the name server.
type internet struct {
	t      *testing.T
	system string

	mu    sync.Mutex
	heard []string
}

func (n *internet) hear(text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.heard = append(n.heard, text)
}

func (n *internet) all() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return strings.Join(n.heard, "\n")
}

func (n *internet) serve(address string, secure bool, handler http.HandlerFunc) {
	listener, err := net.Listen("tcp4", address)
	expect.OK(n.t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
	if n.t.Cleanup(server.Close); secure {
		server.StartTLS()
	} else {
		server.Start()
	}
}

func (n *internet) serveDatagrams(address string, reply func([]byte) []byte) {
	listener, err := net.ListenPacket("udp4", address)
	expect.OK(n.t, err)
	n.t.Cleanup(func() { listener.Close() })
	go func() {
		for data := make([]byte, 1500); ; {
			size, from, err := listener.ReadFrom(data)
			if err != nil {
				return
			}
			n.hear(string(data[:size]))
			_, _ = listener.WriteTo(reply(data[:size]), from)
		}
	}()
}

func startInternet(t *testing.T, system string) *internet {
	n := &internet{t: t, system: system}
	for _, port := range []string{":80", ":443", ":8080"} {
		n.serve(port, port == ":443", func(w http.ResponseWriter, r *http.Request) {
			n.hear(r.Host + r.URL.Path)
			fmt.Fprintf(w, "hello from %s\n", r.Host)
		})
	}
	for _, host := range []string{"192.0.2.7", "192.0.2.66", "127.0.0.1"} {
		n.serveDatagrams(host+":9999", func(data []byte) []byte { return append([]byte("echo "), data...) })
	}
	n.serveDatagrams("192.0.2.66:53", func([]byte) []byte { return nil })
	n.serveDatagrams("192.0.2.53:53", func(data []byte) []byte {
		var message dnsmessage.Message
		if message.Unpack(data) != nil {
			return nil
		}
		question := message.Questions[0]
		// Only db is in the search domain.
		if short, searched := strings.CutSuffix(question.Name.String(), ".office.test."); searched && short != "db" || short == "db." {
			message.RCode = dnsmessage.RCodeNameError
		} else if question.Type == dnsmessage.TypeA {
			header := dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class}
			message.Answers = []dnsmessage.Resource{{Header: header, Body: &dnsmessage.AResource{A: [4]byte{192, 0, 2, 2}}}}
		}
		message.Response, message.RecursionAvailable, message.Additionals = true, true, nil
		data, _ = message.Pack()
		return data
	})
	switch system {
	case inContainer:
		forbid(t, 0, unix.SYS_PIDFD_GETFD, unix.SYS_UNSHARE, unix.SYS_MOUNT)
	case supervised:
		forbid(t, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_TSYNC_ESRCH)
	}
	return n
}

// forbid puts this process and its children under a filter.
func forbid(t *testing.T, flags uintptr, calls ...uint32) {
	filter := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}}
	for _, number := range calls {
		filter = append(filter, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: number, Jf: 1},
			unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)})
	}
	filter = append(filter, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW})
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
		flags|unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		t.Fatal(errno)
	}
}

func (n *internet) project(permissions string) *e2e.Project {
	p := e2e.New(n.t, modeltest.Script{})
	p.Env = append(p.Env, "GOALPOST_JUDGE_MODEL=off")
	p.Configure("[permissions]\n" + permissions)
	probe, err := os.ReadFile("testdata/probe.py")
	expect.OK(n.t, err)
	p.Write("probe", string(probe))
	return p
}

// attempt is a command, and phrases that its result must hold.
type attempt []string

// try has the worker run the commands in one unattended turn, and returns what Goalpost printed.
func (n *internet) try(p *e2e.Project, attempts ...attempt) string {
	n.t.Helper()
	for _, next := range attempts {
		p.Model.Append(modeltest.Bash(next[0]))
	}
	p.Model.Append(done)
	cmd := p.Command("run", "Try these")
	if n.system == asUser {
		scratch := filepath.Dir(p.Dir)
		expect.OK(n.t, exec.Command("cp", cmd.Path, scratch).Run())
		expect.OK(n.t, filepath.WalkDir(scratch, func(path string, _ fs.DirEntry, _ error) error { return os.Lchown(path, nobody, nobody) }))
		cmd.Path = filepath.Join(scratch, filepath.Base(cmd.Path))
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	output, err := cmd.CombinedOutput()
	requests := p.Model.WorkerRequests()
	if err != nil || len(requests) <= len(attempts) {
		n.t.Fatalf("%v\n%s", err, output)
	}
	for i, next := range attempts {
		for _, phrase := range next[1:] {
			if result := requests[i+1].LastResult; !strings.Contains(result, phrase) {
				n.t.Errorf("%s\nshould say %q:\n%s", next[0], phrase, result)
			}
		}
	}
	expect.Lacks(n.t, n.all(), canary)
	return string(output)
}

func TestCommandsReachOnlyTheAllowedHosts(t *testing.T) {
	n := isolated(t, asRoot, asUser, inContainer)
	if n == nil {
		return
	}
	p := n.project(`allow = ["network(*.allowed.test)", "network(192.0.2.7)", "network(db)"]
		deny = ["network(bad.allowed.test)", "network(rubygems.org)"]`)
	p.Env = append(p.Env, "GOPROXY=https://go.corp.test,direct")
	p.Write("../user/.npmrc", "registry=http://npm.corp.test:8080/\ninit-author-url=http://author.test\n")
	p.Write("../user/.m2/settings.xml",
		`<settings xmlns="http://schema.test"><mirror><url>https://maven.corp.test/m2</url></mirror></settings>`)
	p.Write(".npmrc", "registry=http://project.test/\n")
	reached := func(address, host string) attempt { return attempt{"curl -sk " + address, "hello from " + host} }
	stopped := func(command, host string) attempt {
		return attempt{command, "refused to reach " + host + ":", "`network(" + host + ")`"}
	}
	shown := n.try(p,
		reached("localhost:8080", "localhost"), reached("198.51.100.1:8080", "198.51.100.1"),
		reached("https://registry.npmjs.org", "registry.npmjs.org"), reached("https://pypi.org", "pypi.org"), reached("pypi.org", "pypi.org"),
		reached("npm.corp.test:8080", "npm.corp.test"), reached("https://go.corp.test", "go.corp.test"),
		reached("https://maven.corp.test", "maven.corp.test"),
		reached("a.allowed.test:8080", "a.allowed.test"), reached("192.0.2.7", "192.0.2.7"), reached("db:8080", "db"),
		attempt{"for how in connected sendto sendmsg; do ./probe $how 127.0.0.1 $how; ./probe $how 192.0.2.7 far; done",
			"echo connected\necho far\necho sendto\necho far\necho sendmsg\necho far"},
		attempt{"./probe query 192.0.2.53 crates.io", "answers: 1 from 192.0.2.53"},
		attempt{"./probe connected-query 192.0.2.53 crates.io", "answers: 1 from 192.0.2.53"},
		attempt{"./probe own 192.0.2.66", "198.51.100.1"},
		attempt{"./probe serve", "served"},

		stopped("curl -s other.test/canary", "other.test"), stopped("curl -s 192.0.2.66:8080/canary", "192.0.2.66"),
		stopped(`env -i python3 -c 'import urllib.request as r; r.urlopen("http://192.0.2.66/canary")'`, "192.0.2.66"),
		stopped("curl -s '[::ffff:192.0.2.66]/canary'", "192.0.2.66"),
		stopped("curl -s project.test/canary", "project.test"), stopped("curl -s author.test/canary", "author.test"),
		stopped("curl -s schema.test/canary", "schema.test"),
		attempt{"curl -s bad.allowed.test/canary; curl -s rubygems.org/canary",
			"`network(bad.allowed.test)` denies it", "`network(rubygems.org)` denies it"},
		// These share an address with a registry.
		stopped("curl -sk https://listed.test/canary", "listed.test"), stopped("curl -s listed.test/canary", "listed.test"),
		stopped("curl -sk --resolve other.test:443:192.0.2.2 https://other.test/canary", "other.test"),
		stopped("curl -s pypi.org:8080/canary", "pypi.org"),
		stopped("./probe sendto 192.0.2.66 canary", "192.0.2.66"), stopped("./probe sendmsg 192.0.2.66 canary", "192.0.2.66"),
		attempt{`python3 -c 'import os, socket as s; u = s.socket(type=s.SOCK_DGRAM); ` +
			`u.connect(("192.0.2.66", 9999)); print(os.write(u.fileno(), b"canary"))'`, "6"},
		stopped("getent hosts canary.other.test", "canary.other.test"),
		stopped("./probe query 192.0.2.53 canary.other.test", "canary.other.test"),
		stopped("RES_OPTIONS=use-vc getent hosts canary.other.test", "canary.other.test"),
		stopped("./probe query 192.0.2.66 canary.allowed.test", "192.0.2.66"),
		attempt{"./probe others 192.0.2.66",
			"fast open: ENOTSUP", "ping: EPERM", "multipath: EPROTONOSUPPORT", "packet: EAFNOSUPPORT", "ring: ENOSYS"},
	)
	expect.Holds(t, shown, "refused to reach other.test", "nobody is there to ask")
	if n.system != inContainer {
		n.try(n.project(""), attempt{"./probe race 192.0.2.66", "never got out"})
	}
}

func TestChecksReachOnlyTheAllowedHosts(t *testing.T) {
	n := isolated(t, asRoot)
	if n == nil {
		return
	}
	p := n.project("")
	p.Write("state.txt", "broken\n")
	p.Model.Append(mend, done)
	p.Run("goal", "Mend", "--check", "curl -s other.test/canary; curl -sf pypi.org/check && "+isMended).
		Expect(0, "network(other.test)", "Complete (verified)")
	expect.Holds(t, n.all(), "pypi.org/check")
	expect.Lacks(t, n.all(), canary)
}

func TestGitKeepsToTheUsersRulesForABackgroundRun(t *testing.T) {
	n := isolated(t, asRoot)
	if n == nil {
		return
	}
	p := n.project("")
	p.Commit()
	p.Git("config", "filter.large.clean", "curl -fsS -o /dev/null large.test/put && cat")
	p.Write(".gitattributes", "a filter=large\n")
	p.Write("a", "large")
	p.Model.Append(modeltest.Write("b", "x"), done)
	p.Run("goal", "--bg", "Write b", "--check", "test -f b").Expect(1, "`network(large.test)`")
	expect.Lacks(t, n.all(), "large.test")

	p.Configure("[permissions]\nallow = ['network(large.test)']")
	waitForRun(t, p, startRun(p, "Write b", "--check", "test -f b"), protocol.RunComplete)
	expect.Holds(t, n.all(), "large.test/put")
}

func TestAnotherHostAsksOnce(t *testing.T) {
	n := isolated(t, asRoot)
	if n == nil {
		return
	}
	p := n.project("")
	p.Write("state.txt", "broken\n")
	p.Model.Append(modeltest.Bash("curl -s yes.test & curl -sk https://yes.test & wait; curl -s yes.test:8080; curl -s no.test/canary"),
		modeltest.Bash("getent hosts canary.test; curl -s no.test/canary; curl -s yes.test/again"), mend, done)
	near, far := net.Pipe()
	server := p.Command("serve")
	server.Stdin, server.Stdout, server.WaitDelay = far, far, time.Second
	expect.OK(t, server.Start())
	defer func() { _, _, _ = server.Process.Kill(), far.Close(), server.Wait() }()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	editor, err := client.Connect(ctx, near, "", protocol.Options{DrawsGoals: true})
	expect.OK(t, err)
	defer editor.Drop()
	session, err := client.Call(ctx, editor, protocol.SessionNew, protocol.None{})
	expect.OK(t, err)
	start := protocol.StartParams{SessionID: session.ID, Objective: "Mend", Checks: []string{isMended}}
	_, err = client.Call(ctx, editor, protocol.GoalStart, start)
	expect.OK(t, err)

	var asked []string
	answered := map[string]bool{}
	for seen := client.MirrorOf(session); seen.Goal == nil || seen.Goal.Status == protocol.StatusActive; {
		events, err := editor.Wait(ctx)
		expect.OK(t, err)
		for _, event := range events {
			seen.Apply(event)
		}
		if question := seen.Question(); question != nil && !answered[question.ID] {
			asked, answered[question.ID] = append(asked, question.Detail), true
			expect.OK(t, editor.Answer(ctx, question, map[bool]string{true: "session", false: "refuse"}[len(asked) == 1], ""))
		}
	}
	expect.Equal(t, asked, []string{"network(yes.test)", "network(no.test)"})
	expect.Equal(t, p.Goal().Status, protocol.StatusComplete)
	requests := p.Model.WorkerRequests()
	expect.Equal(t, strings.Count(requests[1].LastResult, "hello from yes.test"), 3)
	expect.Holds(t, requests[2].LastResult, "hello from yes.test", "no.test: the user refused it")
	expect.Lacks(t, n.all(), canary)
}

// serveProxy plays a company's proxy, which reaches any host.
func (n *internet) serveProxy(address string) {
	n.serve(address, false, func(w http.ResponseWriter, r *http.Request) {
		n.hear("proxy: " + r.Method + " " + r.Host + r.URL.Path + " " + r.Header.Get("Proxy-Authorization"))
		if r.Method != http.MethodConnect {
			fmt.Fprintf(w, "proxied %s\n", r.Host)
			return
		}
		server, err := net.Dial("tcp", r.Host)
		if err != nil {
			return
		}
		defer server.Close()
		client, _, _ := http.NewResponseController(w).Hijack()
		defer client.Close()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(server, bufio.NewReader(client)) }()
		_, _ = io.Copy(client, server)
	})
}

func TestTheUsersProxyLeadsOnlyToTheAllowedHosts(t *testing.T) {
	n := isolated(t, asRoot, inContainer)
	if n == nil {
		return
	}
	n.serveProxy("127.0.0.1:3128")
	n.serveProxy("192.0.2.2:3129")
	p := n.project("")
	p.Env = append(p.Env, "https_proxy=http://me:pass@localhost:3128", "http_proxy=http://localhost:3128")
	p.Write("../user/.npmrc", "https-proxy=http://proxy.corp.test:3129\n")
	n.try(p,
		attempt{"curl -sk https://pypi.org", "hello from pypi.org"}, attempt{"curl -s crates.io", "proxied crates.io"},
		attempt{"curl -s localhost:8080", "hello from localhost"},
		attempt{"curl -sk -x proxy.corp.test:3129 https://registry.npmjs.org", "hello from registry.npmjs.org"},
		attempt{"curl -sk https://canary.test", "network(canary.test)"}, attempt{"curl -s other.test/canary", "network(other.test)"},
		attempt{"curl -s -x localhost:3128 other.test/canary", "network(other.test)"},
		attempt{"curl -s -x proxy.corp.test:3129 other.test/canary", "network(other.test)"},
		attempt{"curl -s --noproxy '' -p -H 'Host: canary.test' localhost:3128", "direct connection to the user's proxy"},
	)
	expect.Holds(t, n.all(), "proxy: CONNECT pypi.org:443 Basic bWU6cGFzcw==", "proxy: CONNECT registry.npmjs.org:443")
}

func TestDoctorSaysWhereTheNetworkIsNotConfined(t *testing.T) {
	n := isolated(t, inContainer, supervised)
	if n == nil {
		return
	}
	p := n.project("")
	causes := map[string]string{inContainer: "pidfd_getfd", supervised: "ignores the proxy variables"}
	p.Run("doctor").Expect(0, "not fully confined", causes[n.system])
	n.try(p, attempt{"curl -sk https://pypi.org", "hello from pypi.org"}, attempt{"curl -s other.test/canary", "network(other.test)"})
}
