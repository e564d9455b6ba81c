package testrun

import (
	"encoding/xml"
	"io"
	"strings"
)

// trxRun is what is read of a report in Visual Studio's format.
type trxRun struct {
	Results []struct {
		ID      string `xml:"testId,attr"`
		Name    string `xml:"testName,attr"`
		Outcome string `xml:"outcome,attr"`
		Message string `xml:"Output>ErrorInfo>Message"`
		Trace   string `xml:"Output>ErrorInfo>StackTrace"`
	} `xml:"Results>UnitTestResult"`
	Definitions []struct {
		ID     string `xml:"id,attr"`
		Method struct {
			Class string `xml:"className,attr"`
		} `xml:"TestMethod"`
	} `xml:"TestDefinitions>UnitTest"`
	Notices []string `xml:"ResultSummary>RunInfos>RunInfo>Text"`
}

func readTRX(r *Report, report io.Reader) {
	var run trxRun
	err := xml.NewDecoder(report).Decode(&run)
	r.Unfinished = r.Unfinished || err != nil || strings.Contains(strings.Join(run.Notices, "\n"), "test run was aborted")
	classes := map[string]string{}
	for _, definition := range run.Definitions {
		classes[definition.ID], _, _ = strings.Cut(definition.Method.Class, ", ")
	}
	for _, result := range run.Results {
		test := Test{Suite: classes[result.ID], Name: strings.TrimPrefix(result.Name, classes[result.ID]+".")}
		switch result.Outcome {
		case "Passed":
			test.Outcome = Passed
		case "NotExecuted", "Inconclusive", "Pending":
			test.Outcome = Skipped
		default:
			test.Outcome = Failed
			r.locateTrace(result.Trace, result.Message)
		}
		r.add(test, result.Message)
	}
}
