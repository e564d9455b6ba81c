package sessions

import (
	"encoding/json"
	"slices"
)

// memory is a worker's part of the journal.
type memory struct{ s *Session }

func (m memory) Load() ([]json.RawMessage, error) {
	m.s.mu.Lock()
	defer m.s.mu.Unlock()
	var records []json.RawMessage
	for number, kind := range m.s.journal.Branch(m.s.journal.Head()) {
		if kind != kindRecord && kind != kindReset {
			continue
		}
		record, err := m.s.journal.Raw(number)
		if err != nil {
			return nil, err
		}
		if records = append(records, record); kind == kindReset {
			break
		}
	}
	slices.Reverse(records)
	return records, nil
}

func (m memory) Append(record any) error { return m.write(kindRecord, record) }
func (m memory) Reset(record any) error  { return m.write(kindReset, record) }

func (m memory) write(kind string, record any) error {
	m.s.mu.Lock()
	defer m.s.mu.Unlock()
	return m.s.record(kind, record)
}
