package tool

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"goalpost/internal/model"
)

// Models call tools by the names, and in the forms, that other agents have taught them. What can be
// understood is honoured. Anything else is refused, since a call would do something else without it.

//go:embed synonyms.json
var synonymsJSON []byte

// synonymTable has every name as bare returns it.
type synonymTable struct {
	// Tools and Arguments list the other names of each of ours.
	Tools, Arguments map[string][]string
	// Remarks are arguments that ask for nothing.
	Remarks []string
}

var synonyms = parsed[synonymTable](synonymsJSON)

var withoutSeparators = strings.NewReplacer("_", "", "-", "")

// bare returns a name without what varies between its spellings.
func bare(name string) string { return strings.ToLower(withoutSeparators.Replace(name)) }

// ownName returns our name for a tool, or the given one if it is none of ours.
func ownName(given string) string {
	for _, definition := range builtIn() {
		if name := definition.Name; name == given || bare(name) == bare(given) || slices.Contains(synonyms().Tools[name], bare(given)) {
			return name
		}
	}
	return given
}

// withArguments returns a planner that hands a call's decoded arguments to the tool's own.
func withArguments[A any](plan func(invocation, A) (step, error)) func(invocation, model.ToolCall) (step, error) {
	return func(in invocation, call model.ToolCall) (step, error) {
		var arguments A
		if err := assignFields(reflect.ValueOf(&arguments).Elem(), decoded(call.Arguments), schemaOf(call.Name)); err != nil {
			return step{}, fmt.Errorf("nothing was run: %w", err)
		}
		return plan(in, arguments)
	}
}

// decoded returns the value in a text of JSON, or the text itself. Numbers stay as they were written.
func decoded(text string) any {
	var value any
	decoder := json.NewDecoder(strings.NewReader(text))
	if decoder.UseNumber(); decoder.Decode(&value) != nil || strings.TrimSpace(text[decoder.InputOffset():]) != "" {
		return text
	}
	return value
}

// assignFields fills a struct from an object. A missing "content" must never be taken for an empty one.
func assignFields(to reflect.Value, value any, expected schema) error {
	object, ok := value.(map[string]any)
	if !ok {
		return errors.New("must be an object")
	}
	taken := map[string]string{}
	for _, given := range slices.Sorted(maps.Keys(object)) {
		name, known := fieldFor(to.Type(), bare(given))
		earlier, twice := taken[bare(name)]
		switch {
		case object[given] == nil, !known && slices.Contains(synonyms().Remarks, bare(given)):
			continue
		case !known:
			return fmt.Errorf("%q is not an argument here; use %s", given, strings.Join(slices.Sorted(maps.Keys(expected.Properties)), ", "))
		case twice && !reflect.DeepEqual(object[earlier], object[given]):
			return fmt.Errorf("%q and %q mean the same; give one", earlier, given)
		}
		taken[bare(name)] = given
		if err := assign(to.FieldByName(name), object[given], expected.Properties[strings.ToLower(name)]); err != nil {
			return fmt.Errorf("%q: %w", given, err)
		}
	}
	for _, name := range expected.Required {
		if taken[bare(name)] == "" {
			return fmt.Errorf("%q is missing; give %s", name, strings.Join(expected.Required, ", "))
		}
	}
	return nil
}

func fieldFor(arguments reflect.Type, given string) (name string, ok bool) {
	field, ok := arguments.FieldByNameFunc(func(name string) bool { return bare(name) == given })
	if !ok {
		field, ok = arguments.FieldByNameFunc(func(name string) bool { return slices.Contains(synonyms().Arguments[bare(name)], given) })
	}
	return field.Name, ok
}

// assign stores a value that may have been sent as text, or alone in place of a list.
func assign(to reflect.Value, value any, expected schema) error {
	if text, isText := value.(string); isText && to.Kind() != reflect.String {
		if strings.TrimSpace(text) == "" {
			return nil
		}
		value = decoded(text)
	}
	text := strings.TrimSpace(fmt.Sprint(value))
	switch to.Kind() { //nolint:exhaustive // the kinds that arguments have
	case reflect.Bool:
		yes, err := strconv.ParseBool(text)
		to.SetBool(yes)
		return mustBe("true or false", err == nil)
	case reflect.Int:
		number, err := strconv.Atoi(strings.TrimSuffix(text, ".0"))
		to.SetInt(int64(number))
		return mustBe("a whole number", err == nil)
	case reflect.Float64:
		number, err := strconv.ParseFloat(text, 64)
		to.SetFloat(max(number, 0))
		return mustBe("a number", err == nil && !math.IsNaN(number))
	case reflect.Struct:
		return assignFields(to, value, expected)
	case reflect.Slice:
		return assignItems(to, value, *cmp.Or(expected.Items, &schema{}))
	case reflect.Map:
		data, _ := json.Marshal(value) // it came from JSON
		return mustBe("an object of names and texts", json.Unmarshal(data, to.Addr().Interface()) == nil)
	}
	if words, isList := value.([]any); isList && to.Type() == reflect.TypeFor[script]() {
		value = string(scriptOf(words))
	}
	if value == nil || reflect.TypeOf(value).Kind() != reflect.String {
		return mustBe("text", false)
	}
	to.SetString(reflect.ValueOf(value).String())
	return nil
}

func assignItems(to reflect.Value, value any, expected schema) error {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	to.Set(reflect.MakeSlice(to.Type(), len(items), len(items)))
	for i, item := range items {
		if err := assign(to.Index(i), item, expected); err != nil {
			return fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return nil
}

func mustBe(what string, is bool) error {
	if is {
		return nil
	}
	return errors.New("must be " + what)
}
