package network

import (
	"cmp"
	_ "embed"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"goalpost/internal/config/platform"
	"goalpost/internal/text/lazy"
)

//go:embed registries.txt
var usualRegistries string

// handedOn maps a host that is no registry to the registry that sends its large downloads there.
var handedOn = map[string]string{"storage.googleapis.com": "proxy.golang.org"}

// registryVariables hold the addresses of registries.
const registryVariables = `npm_config_registry NPM_CONFIG_REGISTRY YARN_REGISTRY YARN_NPM_REGISTRY_SERVER COREPACK_NPM_REGISTRY
	BUN_CONFIG_REGISTRY JSR_URL NODEJS_ORG_MIRROR npm_config_disturl PLAYWRIGHT_DOWNLOAD_HOST
	PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_FIND_LINKS PIPENV_PYPI_MIRROR UV_INDEX UV_INDEX_URL UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL
	UV_PYTHON_INSTALL_MIRROR GOPROXY GOSUMDB RUSTUP_DIST_SERVER MVNW_REPOURL HEX_MIRROR PUB_HOSTED_URL`

// proxyVariables name the proxy for all programs, and toolProxyVariables for one.
const (
	proxyVariables     = "HTTPS_PROXY https_proxy HTTP_PROXY http_proxy ALL_PROXY all_proxy"
	toolProxyVariables = "npm_config_https_proxy npm_config_proxy PIP_PROXY CARGO_HTTP_PROXY"
)

// settingsFiles are where package managers keep the user's and the system's settings.
const settingsFiles = `~/.npmrc $NPM_CONFIG_USERCONFIG $npm_config_userconfig $NPM_CONFIG_GLOBALCONFIG /etc/npmrc /usr/etc/npmrc
	/usr/local/etc/npmrc ~/.yarnrc ~/.yarnrc.yml ~/.bunfig.toml $CONFIG/pnpm/rc
	~/.pip/pip.conf $CONFIG/pip/pip.conf $PIP_CONFIG_FILE /etc/pip.conf /etc/xdg/pip/pip.conf $CONFIG/uv/uv.toml /etc/uv/uv.toml
	$CONFIG/pypoetry/config.toml ~/.condarc $CONFIG/go/env $GOENV
	~/.cargo/config ~/.cargo/config.toml $CARGO_HOME/config $CARGO_HOME/config.toml
	~/.m2/settings.xml $MAVEN_HOME/conf/settings.xml $M2_HOME/conf/settings.xml /etc/maven/settings.xml
	~/.sbt/repositories ~/.gemrc ~/.bundle/config $CONFIG/composer/config.json ~/.nuget/NuGet/NuGet.Config`

var (
	anAddress = lazy.Regexp(`https?://[^\s"'<>,|]+`)
	// A proxy is set by a key such as proxy, https-proxy or httpsProxy, but not GOPROXY.
	aProxySetting = lazy.Regexp(`(?i)^(?:https?[-_]?)?proxy"?\s*[=: ]\s*["']?([^\s"']+)`)
	// Other keys hold addresses too, such as npm's init-author-url.
	noSetting   = lazy.Regexp(`^(?:[#;]|//|init[-.])`)
	xmlNoise    = lazy.Regexp(`(?s)<!--.*?-->|\b(?:xmlns|xsi)[:\w]*="[^"]*"`)
	aMavenProxy = lazy.Regexp(`(?s)<proxy>.*?</proxy>`)
	aMavenField = lazy.Regexp(`<(host|port)>\s*([^<\s]*)`)
)

// settings are the registries, each with its ports beyond 80 and 443, and the user's proxies.
type settings struct {
	registries map[string][]uint16
	proxies    []*url.URL
}

func readSettings(opts Options) settings {
	s := settings{registries: map[string][]uint16{}}
	for line := range strings.Lines(usualRegistries) {
		line, _, _ = strings.Cut(line, "#")
		for _, host := range strings.Fields(line) {
			s.registries[host] = nil
		}
	}
	for _, name := range strings.Fields(registryVariables) {
		s.addRegistries(opts.Getenv(name))
	}
	for _, name := range strings.Fields(proxyVariables + " " + toolProxyVariables) {
		s.addProxy(opts.Getenv(name))
	}
	for _, path := range platform.Paths(settingsFiles, opts.Getenv, opts.Homes...) {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !opts.Untrusted(path) {
			text, _ := os.ReadFile(path)
			s.addFile(string(text))
		}
	}
	return s
}

func (s *settings) addFile(text string) {
	text = xmlNoise().ReplaceAllString(text, "")
	for _, proxy := range aMavenProxy().FindAllString(text, -1) {
		fields := map[string]string{"port": "8080"}
		for _, field := range aMavenField().FindAllStringSubmatch(proxy, -1) {
			fields[field[1]] = field[2]
		}
		s.addProxy(fields["host"] + ":" + fields["port"])
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if proxy := aProxySetting().FindStringSubmatch(line); proxy != nil {
			s.addProxy(proxy[1])
		} else if line, _, _ = strings.Cut(line, " #"); !noSetting().MatchString(line) {
			s.addRegistries(line)
		}
	}
}

func (s *settings) addRegistries(text string) {
	for _, address := range anAddress().FindAllString(text, -1) {
		if parsed, err := url.Parse(address); err == nil {
			host := normal(parsed.Hostname())
			s.registries[host] = append(s.registries[host], portOf(parsed))
		}
	}
}

func (s *settings) addProxy(address string) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	if parsed, err := url.Parse(address); err == nil && parsed.Hostname() != "" {
		s.proxies = append(s.proxies, parsed)
	}
}

// isRegistry takes port 0 for a look-up. Other ports stay closed, since a registry's address may be
// shared with any customer of the same network.
func (s settings) isRegistry(host string, port uint16) bool {
	ports, listed := s.registries[host]
	return listed && (port == 0 || isWeb(port) || slices.Contains(ports, port))
}

func isWeb(port uint16) bool { return port == 80 || port == 443 }

func portOf(address *url.URL) uint16 {
	port, _ := strconv.ParseUint(address.Port(), 10, 16)
	return cmp.Or(uint16(port), map[string]uint16{"http": 80, "https": 443}[address.Scheme], 1080)
}
