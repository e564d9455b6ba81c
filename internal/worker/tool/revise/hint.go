package revise

import (
	"fmt"
	"strings"

	"goalpost/internal/text/plaintext"
)

const (
	maxHintBytes = 3000
	// commonWord is the number of lines above which a word says nothing of a place.
	commonWord = 200
)

// Hint tells a model what the text has where it expected old, which saves it a read.
func Hint(text, old string) string {
	if places := loosePlaces(text, old); len(places) > 1 {
		starts := make([]int, len(places))
		for i, place := range places {
			starts[i] = place.Start
		}
		return "Apart from white space it occurs at " + Lines(text, starts) + ". Add lines around it until it is unique"
	}
	lines, wanted := strings.Split(strings.TrimSuffix(text, "\n"), "\n"), strings.Split(strings.Trim(old, "\n"), "\n")
	first, found := likeliest(lines, wanted)
	if !found {
		return "Nothing in the file is like it. Read the file and copy the text from it"
	}
	var near strings.Builder
	for i := max(first-1, 0); i < min(first+len(wanted)+2, len(lines)); i++ {
		fmt.Fprintf(&near, "%d|%s\n", i+1, lines[i])
	}
	return "The closest lines are these, each after its number and a bar:\n" + plaintext.Clip(near.String(), maxHintBytes)
}

// Lines names the lines that some offsets are in.
func Lines(text string, offsets []int) string {
	var numbers []string
	for _, at := range offsets[:min(len(offsets), 10)] {
		numbers = append(numbers, fmt.Sprint(strings.Count(text[:at], "\n")+1))
	}
	if len(offsets) == 1 {
		return "line " + numbers[0]
	} else if len(offsets) > len(numbers) {
		numbers = append(numbers, "…")
	}
	return "lines " + strings.Join(numbers, ", ")
}

// likeliest returns the index of the line from which the wanted ones fit best. Each word votes for
// the places that would put it right, and a rare word counts for more.
func likeliest(lines, wanted []string) (first int, found bool) {
	words := func(line string) []string { return strings.FieldsFunc(line, func(r rune) bool { return !isWord(r) }) }
	holders := map[string][]int{}
	for number, line := range lines {
		for _, word := range words(line) {
			if known := holders[word]; len(known) == 0 || known[len(known)-1] != number {
				holders[word] = append(known, number)
			}
		}
	}
	votes := make([]float64, len(lines))
	for i, line := range wanted {
		for _, word := range words(line) {
			if numbers := holders[word]; len(numbers) <= commonWord {
				for _, number := range numbers {
					votes[max(number-i, 0)] += 1 / float64(len(numbers))
				}
			}
		}
	}
	for number, count := range votes {
		if count > votes[first] {
			first = number
		}
	}
	return first, votes[first] > 0
}
