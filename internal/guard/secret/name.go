package secret

import (
	"slices"
	"strings"
)

// secrecy is what a name says about its value.
type secrecy int

const (
	// public names say that even a generated value is no secret.
	public secrecy = iota
	silent
	// possible names, such as SIGNING_KEY and SORT_KEY, hold a secret if the value looks like one.
	possible
	certain
)

var (
	// certainEndings end a word, as in PGPASSWORD. certainWords are whole words, unlike the "pass" of BYPASS.
	certainEndings = strings.Fields("password passwd passphrase secret token apikey accesskey secretkey privatekey credential credentials")
	certainWords   = strings.Fields("pass pwd pw pat creds authorization cookie")
	possibleWords  = strings.Fields("key keys auth secrets tokens salt session signature sig webhook dsn jwt bearer")
	// keyKinds make a key certain.
	keyKinds = strings.Fields("api access private encryption signing master license account")
	// attributes end the name of something about a secret, as in TOKEN_FILE.
	attributes = strings.Fields(`
		age algorithm arn audience backend bucket budget class cmd command commit count days dir domain email enabled endpoint
		env expiration expire expires expiry field file format hasher header helper hint host hours id ids image issuer label
		length lifetime limit location max message method min minutes mode model ms name path pattern policy port prefix
		provider regex region rounds route samesite scope seconds secure sha size sock store subject table tag template through
		time timeout ttl type user username var version`)
)

// secrecyOf judges the name of a variable or a setting.
func secrecyOf(name string) secrecy {
	words := wordsOf(name)
	if len(words) == 0 || name == "PWD" {
		return public
	}
	if strings.HasSuffix(name, "SECRET_ID") { // a password to Vault, and a name to AWS
		return possible
	}
	if slices.Contains(attributes, words[len(words)-1]) {
		return public
	}
	found := silent
	for i, word := range words {
		switch {
		case slices.Contains(certainWords, word), word == "key" && i > 0 && slices.Contains(keyKinds, words[i-1]),
			slices.ContainsFunc(certainEndings, func(ending string) bool { return strings.HasSuffix(word, ending) }):
			return certain
		case slices.Contains(possibleWords, word):
			found = possible
		}
	}
	if slices.Contains(words, "public") || slices.Contains(words, "publishable") {
		return public
	}
	return found
}

// wordsOf splits a name at all but letters, and where camel case begins a word.
func wordsOf(name string) (words []string) {
	for start, i := 0, 0; i <= len(name); i++ {
		letter := i < len(name) && isLetter(name[i])
		if letter && (i == start || !isUpper(name[i]) || !isLower(name[i-1])) {
			continue
		}
		if i > start {
			words = append(words, strings.ToLower(name[start:i]))
		}
		if start = i; !letter {
			start++
		}
	}
	return words
}

// secretsIn returns the secrets in a value, given what its name promises.
func secretsIn(value string, named secrecy) (secrets []string) {
	value = strings.TrimSpace(value)
	for _, at := range shapesIn(value) {
		secrets = append(secrets, value[at.start:at.end])
	}
	switch {
	case strings.Contains(value, "://"):
		// A host and a path are ordinary text, but a webhook has its secret in the path.
		_, rest, _ := strings.Cut(value, "://")
		for i, part := range strings.FieldsFunc(rest, func(c rune) bool { return strings.ContainsRune("/?&= ,", c) }) {
			if i > 0 && named >= possible && isGenerated(part) {
				secrets = append(secrets, part)
			}
		}
	case strings.HasPrefix(value, "{\"") || strings.HasPrefix(value, "-----BEGIN") || isPlaceholder(value) || isPath(value):
	case named == certain || named == possible && looksChosen(value):
		secrets = append(secrets, withoutScheme(value))
	}
	return secrets
}

// looksChosen reports whether a value looks more like a key or a password than like a setting.
func looksChosen(value string) bool {
	return isGenerated(value) || len(value) >= 12 && !strings.Contains(value, " ") && turns(value) >= 3
}

// withoutScheme drops the word that an Authorization header puts before its secret.
func withoutScheme(value string) string {
	if scheme, rest, ok := strings.Cut(value, " "); ok && isScheme(scheme) {
		return rest
	}
	return value
}

func isScheme(word string) bool {
	return strings.EqualFold(word, "bearer") || strings.EqualFold(word, "basic") || strings.EqualFold(word, "token")
}
