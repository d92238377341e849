package scaleplan

import (
	"bytes"
	"encoding/json"
)

// The fields that JSON spells in more than one way, or where empty differs from unset.

func startsWith(data []byte, first byte) bool {
	data = bytes.TrimSpace(data)
	return len(data) > 0 && data[0] == first
}

// asList wraps a lone value in a list.
func asList(data []byte) []byte {
	if startsWith(data, '[') || startsWith(data, 'n') {
		return data
	}
	return bytes.Join([][]byte{{'['}, data, {']'}}, nil)
}

// UnmarshalJSON takes one name or a list.
func (n *Names) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(asList(data), (*[]string)(n))
}

// UnmarshalJSON takes one term or a list.
func (s *Selector) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(asList(data), (*[]Term)(s))
}

// UnmarshalJSON takes a value, a list of values, a test or a list of tests.
func (t *Tests) UnmarshalJSON(data []byte) error {
	var values Names
	if values.UnmarshalJSON(data) == nil {
		*t = In(values...)
		return nil
	}
	return json.Unmarshal(asList(data), (*[]Test)(t))
}

// MarshalJSON leaves out the lists that are nil, but keeps those that are empty.
func (t Test) MarshalJSON() ([]byte, error) {
	type plain Test
	return json.Marshal(struct {
		plain
		In  *Names `json:"in,omitempty"`
		Not *Names `json:"not,omitempty"`
	}{plain(t), unlessNil(t.In), unlessNil(t.Not)})
}

func unlessNil(names Names) *Names {
	if names == nil {
		return nil
	}
	return &names
}

// MarshalJSON writes a number or a list.
func (u Usage) MarshalJSON() ([]byte, error) {
	if u.ByDevice != nil {
		return json.Marshal(u.ByDevice)
	}
	return json.Marshal(u.Total)
}

// UnmarshalJSON takes a number or a list.
func (u *Usage) UnmarshalJSON(data []byte) error {
	if startsWith(data, '[') {
		return json.Unmarshal(data, &u.ByDevice)
	}
	return json.Unmarshal(data, &u.Total)
}
