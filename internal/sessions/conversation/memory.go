package conversation

import (
	"encoding/json"
	"slices"

	"goalpost/internal/storage/store"
	"goalpost/internal/worker"
)

// Memory returns the worker's part of the journal.
func (l *Log) Memory() worker.Memory { return memory{l} }

type memory struct{ log *Log }

func (m memory) Load() (records []json.RawMessage, err error) {
	err = m.log.Use(func(journal *store.Journal) error {
		for number, kind := range journal.Branch(journal.Head()) {
			if kind != kindRecord && kind != kindReset {
				continue
			}
			record, err := journal.Raw(number)
			if records = append(records, record); err != nil || kind == kindReset {
				return err
			}
		}
		return nil
	})
	slices.Reverse(records)
	return records, err
}

func (m memory) Append(record any) error { return m.write(kindRecord, record) }
func (m memory) Reset(record any) error  { return m.write(kindReset, record) }

func (m memory) write(kind string, record any) error {
	_, err := m.log.Append(kind, record)
	return err
}
