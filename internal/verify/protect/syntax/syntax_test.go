package syntax

import "testing"

var pairs = []struct {
	language Language
	a, b     string
	same     bool
}{
	{Go, "package a\nvar x = []int{\n1_000,\n}", "package a; var x = []int{1000} // one", true},
	{Go, "package a\nfunc f() { if a := g(); a { h(`x`) } }", "package a\nfunc f() {\na := g()\nif (a) { h(\"x\") }\n}", true},
	{Python, "if a: b('x' 'y'); c()", "if (\n  a\n):\n  '''Doc.'''\n  b(\"xy\")\n  c()  # end", true},
	{Python, "if a:\n  b()\n  c()", "if a:\n  b()\nc()", false},
	{Python, "x = (1,)", "x = (1)", false},
	{Python, `x = r"\n"`, `x = "\n"`, false},
	{Python, "x = (a + b) * c", "x = a + b * c", false},
	{JavaScript, "var f = x => ({'a': .50})\nf(/[/'](a)/)", "const f = (x) => ({a: 0.5,});\nf(/[/'](a)/);", true},
	{JavaScript, "a\n.b(`${f('x',1)}`)", "a.b(`${f(\"x\", 1)}`)", true},
	{JavaScript, "return\na()", "return a()", false},
	{Rust, "fn f<'a>(x: &'a str) { g('\\'', r#\"a\"b\"#); }", "fn f<'a>(x: &'a str,) {\n/* no */ g('\\'', \"a\\\"b\") }", true},
	{Java, "class A { void f() { if (a) b(new int[] {1,}); } }", "class A {\nvoid f() {\nif (a) { b(new int[]{1}); }\n}\n}", true},
}

func TestOnlyMeaningShows(t *testing.T) {
	for _, pair := range pairs {
		var forms [2]string
		for i, text := range []string{pair.a, pair.b} {
			parsed, err := Parse(pair.language, text)
			if err != nil {
				t.Fatal(err)
			}
			forms[i] = Canonical(parsed...)
		}
		if (forms[0] == forms[1]) != pair.same {
			t.Errorf("want same=%v:\n%s\n%s", pair.same, forms[0], forms[1])
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, pair := range pairs {
		f.Add(uint8(pair.language), pair.a)
		f.Add(uint8(pair.language), pair.b)
	}
	f.Fuzz(func(t *testing.T, language uint8, text string) {
		parsed, _ := Parse(Language(language)%(Other+1), text)
		for p := range Walk(parsed...) {
			if len(p) == 0 {
				t.Fatal("an empty phrase")
			}
		}
	})
}
