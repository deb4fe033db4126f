package registry

import "encoding/json/jsontext"

// compact checks JSON, and gives it one spelling for a search to match: no spaces between values, and
// no escape where a character may stand for itself.
func compact(text []byte) ([]byte, error) {
	out, err := jsontext.AppendFormat(nil, text, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, err
	}
	return out, nil
}
