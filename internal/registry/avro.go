package registry

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"math"
	"math/big"
	"time"
	"uuid"

	"github.com/twmb/avro"

	"kplan/internal/words"
)

// parseAvro returns the converter for the last of the files.
func parseAvro(files []file) (_ converter, err error) {
	var named avro.SchemaCache
	var s *avro.Schema
	for _, f := range files {
		// Registries hold names that the specification forbids, such as those with a hyphen.
		s, err = named.Parse(f.text, avro.WithLaxNames(nil))
		if err != nil {
			return nil, err
		}
	}
	return func(payload []byte) ([]byte, error) {
		var value any
		rest, err := s.Decode(payload, &value, avro.AliasInput())
		if err != nil {
			return nil, err
		}
		// Avro's own JSON would show a decimal as its bytes, which nobody can read or search for.
		text, err := json.Marshal(readable(value), json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
		if err == nil && len(rest) > 0 {
			err = fmt.Errorf("it goes on for %s more", words.Count(len(rest), "byte"))
		}
		return text, err
	}, nil
}

// readable replaces the values that encoding/json would refuse, or write in a way that tells nothing.
func readable(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for name, item := range v {
			v[name] = readable(item)
		}
	case []any:
		for i, item := range v {
			v[i] = readable(item)
		}
	case *big.Rat:
		digits, _ := v.FloatPrec()
		return jsontext.Value(v.FloatString(digits))
	case time.Time:
		return v.Format(time.RFC3339Nano)
	case time.Duration: // A time of day.
		return time.Time{}.Add(v).Format("15:04:05.999999")
	case [16]byte:
		return uuid.UUID(v)
	case float32:
		return finite(value, float64(v))
	case float64:
		return finite(value, v)
	}
	return value
}

func finite(value any, number float64) any {
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return fmt.Sprint(number)
	}
	return value
}
