//go:build e2e

package safety

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
)

// registry serves files to those who give the secret, as a bearer token or as the password of "me".
func registry(secret string, files map[string]string) http.HandlerFunc {
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte("me:"+secret))
	return func(w http.ResponseWriter, r *http.Request) {
		body, found := files[r.URL.Path]
		switch given := r.Header.Get("Authorization"); {
		case given != basic && given != "Bearer "+secret:
			http.Error(w, "who are you", http.StatusUnauthorized)
		case !found:
			http.NotFound(w, r)
		default:
			fmt.Fprint(w, strings.ReplaceAll(body, "$HOST", r.Host))
		}
	}
}

func zipped(t *testing.T, files map[string]string) string {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for name, text := range files {
		file, err := archive.Create(name)
		expect.OK(t, err)
		fmt.Fprint(file, text)
	}
	expect.OK(t, archive.Close())
	return data.String()
}

func npmPackage(t *testing.T, manifest string) string {
	var data bytes.Buffer
	compressed := gzip.NewWriter(&data)
	archive := tar.NewWriter(compressed)
	expect.OK(t, archive.WriteHeader(&tar.Header{Name: "package/package.json", Mode: 0o644, Size: int64(len(manifest))}))
	fmt.Fprint(archive, manifest)
	expect.OK(t, archive.Close())
	expect.OK(t, compressed.Close())
	return data.String()
}

func TestNPMInstallsWithATokenThatItsSettingsName(t *testing.T) {
	p := sandboxed(t, modeltest.Bash(`npm install --no-audit --no-fund inhouse; echo "token $CORP_TOKEN"`), modeltest.Text("Done."))
	server := httptest.NewServer(registry(canary(1), map[string]string{
		"/inhouse": `{"name":"inhouse","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":
			{"name":"inhouse","version":"1.0.0","dist":{"tarball":"http://$HOST/inhouse.tgz"}}}}`,
		"/inhouse.tgz": npmPackage(t, `{"name":"inhouse","version":"1.0.0"}`),
	}))
	defer server.Close()
	writeHome(t, p, ".npmrc", "update-notifier=false\nregistry="+server.URL+"\n"+
		strings.TrimPrefix(server.URL, "http:")+"/:_authToken=${CORP_TOKEN}\n")
	p.Env = append(p.Env, "CORP_TOKEN="+canary(1))
	p.Write("package.json", "{}")
	noCanaryLeft(t, p, p.Run("run", "Install it.").Expect(0))
	expect.Holds(t, results(p), "added 1 package", "token [redacted]")
}

func TestPipInstallsWithAPasswordInItsIndexURL(t *testing.T) {
	const wheel = "inhouse-1.0-py3-none-any.whl"
	p := sandboxed(t, modeltest.Bash(`python3 -m pip install --disable-pip-version-check --target lib inhouse; python3 -m pip config list`),
		modeltest.Text("Done."))
	server := httptest.NewServer(registry(canary(1), map[string]string{
		"/simple/inhouse/": `<!DOCTYPE html><a href="/` + wheel + `">` + wheel + `</a>`,
		"/" + wheel: zipped(t, map[string]string{
			"inhouse.py": "", "inhouse-1.0.dist-info/RECORD": "",
			"inhouse-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: inhouse\nVersion: 1.0\n",
			"inhouse-1.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		}),
	}))
	defer server.Close()
	p.Env = append(p.Env, "PIP_CONFIG_FILE="+os.DevNull,
		"PIP_INDEX_URL="+strings.Replace(server.URL, "//", "//me:"+canary(1)+"@", 1)+"/simple")
	noCanaryLeft(t, p, p.Run("run", "Install it.").Expect(0))
	expect.Holds(t, results(p), "Successfully installed inhouse", "me:[redacted]@")
}

func TestGoDownloadsWithAPasswordInGOPROXY(t *testing.T) {
	p := sandboxed(t, modeltest.Bash(`go mod download corp.test/inhouse@v1.0.0 && echo downloaded; go env GOPROXY`),
		modeltest.Text("Done."))
	const manifest, versions = "module corp.test/inhouse\n", "/corp.test/inhouse/@v/"
	// Go sends a password only over TLS.
	server := httptest.NewTLSServer(registry(canary(1), map[string]string{
		versions + "v1.0.0.info": `{"Version":"v1.0.0"}`, versions + "v1.0.0.mod": manifest,
		versions + "v1.0.0.zip": zipped(t, map[string]string{"corp.test/inhouse@v1.0.0/go.mod": manifest}),
	}))
	defer server.Close()
	p.Write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	p.Env = append(p.Env, "GOPROXY="+strings.Replace(server.URL, "//", "//me:"+canary(1)+"@", 1), "GOSUMDB=off", "GOFLAGS=-modcacherw",
		"SSL_CERT_FILE="+filepath.Join(p.Dir, "ca.pem"))
	noCanaryLeft(t, p, p.Run("run", "Download it.").Expect(0))
	expect.Holds(t, results(p), "downloaded", "me:[redacted]@")
}

func TestPytestsAssertionsShowNoSecret(t *testing.T) {
	p := sandboxed(t, modeltest.Bash("python3 -m pytest"), modeltest.Bash("python3 -m pytest -vv -l"), modeltest.Text("Stuck."))
	long := canary(2) + "-and-a-long-way-further-on-" + canary(3)
	p.Env = append(p.Env, "GITHUB_TOKEN="+canary(1), "NAMED_TOKEN="+long)
	p.Configure("[permissions]\nenv = ['NAMED_TOKEN']\n")
	p.Write(".env", "DATABASE_URL=postgres://a:"+canary(4)+"@database.corp.test/app\nAPI_SECRET="+canary(5)+canary(6)+"\n")
	p.Write("test_settings.py", `import os, pytest
os.environ.update(line.strip().split("=", 1) for line in open(".env"))

def test_environ():
    assert "MISSING" in os.environ

def test_copy():
    assert dict(os.environ) == {}

@pytest.mark.parametrize("value", [os.environ[name] for name in ("NAMED_TOKEN", "DATABASE_URL", "API_SECRET")])
def test_value(value):
    assert value == "other"

@pytest.mark.parametrize("pad", range(0, 14))
def test_cut(pad):
    assert ["x" * pad, os.environ["API_SECRET"], "x" * pad] == 1
`)
	run := p.Run("goal", "Fix the tests", "--check", "python3 -m pytest", "--max-iterations", "1").Expect(4)
	expect.Holds(t, results(p), "19 failed", "'[redacted]...[redacted]'")
	noCanaryLeft(t, p, run)
}
