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
	err = m.log.Use(func(journal *store.Journal) (err error) {
		for number, kind := range journal.Branch(journal.Head()) {
			entry := delivery{Reset: kind == kindReset}
			switch kind {
			case kindRecord, kindReset:
				entry.Record, err = journal.Raw(number)
			case kindDelivery:
				err = journal.Read(number, &entry)
			}
			if entry.Record != nil {
				records = append(records, entry.Record)
			}
			if err != nil || entry.Reset {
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
	if delivered, is := record.(worker.Delivery); is {
		return m.log.deliver(delivered.Record, kind)
	}
	_, err := m.log.Append(kind, record)
	return err
}
