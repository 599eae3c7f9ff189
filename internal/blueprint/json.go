package blueprint

import (
	"encoding/json"
	"fmt"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

// Inputs and outputs hold bare values, which encoding/json alone would read
// back with unordered maps and rounded integers.

type storedInput struct {
	Name        string          `json:"name"`
	Type        string          `json:"type,omitempty"`
	ItemType    string          `json:"item_type,omitempty"`
	Description string          `json:"description,omitempty"`
	Default     json.RawMessage `json:"default,omitempty"`
	Required    bool            `json:"required"`
	Constraints []*ordered.Map  `json:"constraints,omitempty"`
}

type storedOutput struct {
	Name        string          `json:"name"`
	Value       json.RawMessage `json:"value"`
	Description string          `json:"description,omitempty"`
}

// MarshalJSON writes the stored form.
func (i Input) MarshalJSON() ([]byte, error) {
	stored := storedInput{
		Name: i.Name, Type: i.Type, ItemType: i.ItemType, Description: i.Description,
		Required: i.Required, Constraints: i.Constraints,
	}
	if i.HasDefault {
		var err error
		if stored.Default, err = ordered.Encode(i.Default); err != nil {
			return nil, fmt.Errorf("default of input %q: %w", i.Name, err)
		}
	}
	return json.Marshal(stored)
}

// UnmarshalJSON reads the stored form.
func (i *Input) UnmarshalJSON(data []byte) error {
	var stored storedInput
	err := json.Unmarshal(data, &stored)
	*i = Input{
		Name: stored.Name, Type: stored.Type, ItemType: stored.ItemType, Description: stored.Description,
		Required: stored.Required, Constraints: stored.Constraints, HasDefault: stored.Default != nil,
	}
	if err == nil && i.HasDefault {
		i.Default, err = ordered.Decode(stored.Default)
	}
	return err
}

// MarshalJSON writes the stored form.
func (o Output) MarshalJSON() ([]byte, error) {
	value, err := ordered.Encode(o.Value)
	if err != nil {
		return nil, fmt.Errorf("output %q: %w", o.Name, err)
	}
	return json.Marshal(storedOutput{Name: o.Name, Value: value, Description: o.Description})
}

// UnmarshalJSON reads the stored form.
func (o *Output) UnmarshalJSON(data []byte) error {
	var stored storedOutput
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	value, err := ordered.Decode(stored.Value)
	*o = Output{Name: stored.Name, Value: value, Description: stored.Description}
	return err
}
