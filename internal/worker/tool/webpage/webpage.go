// Package webpage turns HTML into text for a model.
package webpage

import (
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

const (
	unseen = "script style noscript template svg iframe nav select"
	blocks = "address article aside blockquote br caption dd details div dl dt figure footer form header hr main ol p section " +
		"summary table title tr ul"
)

// Text returns what a reader sees of a page, with its headings, lists, links and code marked as in Markdown.
func Text(page string, address *url.URL) string {
	document, err := html.Parse(strings.NewReader(page))
	if err != nil {
		return page // it is nested too deeply
	}
	w := writer{address: address}
	w.children(document)
	return strings.TrimSpace(w.out.String())
}

type writer struct {
	out     strings.Builder
	address *url.URL
	// gap is the white space that is owed before the next word.
	gap      string
	verbatim bool
}

func (w *writer) write(text string) {
	w.out.WriteString(w.gap + text)
	w.gap = ""
}

func (w *writer) words(text string) {
	if w.gap == "" && strings.TrimLeft(text, " \t\n") != text {
		w.gap = " "
	}
	if words := strings.Fields(text); len(words) > 0 {
		if w.write(strings.Join(words, " ")); strings.TrimRight(text, " \t\n") != text {
			w.gap = " "
		}
	}
}

func (w *writer) children(parent *html.Node) {
	for node := range parent.ChildNodes() {
		switch {
		case node.Type == html.ElementNode && !among(unseen, node.Data):
			w.element(node)
		case node.Type != html.TextNode:
		case w.verbatim:
			w.write(node.Data)
		default:
			w.words(node.Data)
		}
	}
}

func (w *writer) element(node *html.Node) {
	switch name := node.Data; {
	case w.verbatim:
		if w.children(node); name == "br" {
			w.write("\n")
		}
	case name == "pre":
		w.verbatim = true
		w.block("```\n", node)
		w.write("```")
		w.verbatim, w.gap = false, "\n"
	case among("h1 h2 h3 h4 h5 h6", name):
		w.block(strings.Repeat("#", int(name[1]-'0'))+" ", node)
	case name == "li":
		w.block("- ", node)
	case among(blocks, name):
		w.gap = "\n"
		w.children(node)
		w.gap = "\n"
	case among("td th", name):
		w.words(" | ")
		w.children(node)
	default:
		w.children(node)
		w.link(node)
	}
}

func (w *writer) block(mark string, node *html.Node) {
	w.gap = "\n"
	w.write(mark)
	w.children(node)
	w.gap = "\n"
}

func (w *writer) link(node *html.Node) {
	for _, attribute := range node.Attr {
		if node.Data == "a" && attribute.Key == "href" && !strings.HasPrefix(attribute.Val, "#") {
			if target, err := w.address.Parse(attribute.Val); err == nil && target.Host != "" {
				w.words(" (" + target.String() + ")")
			}
		}
	}
}

func among(names, name string) bool { return slices.Contains(strings.Fields(names), name) }
