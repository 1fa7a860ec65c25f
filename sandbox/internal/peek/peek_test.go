package peek

import "testing"

func TestFieldChecksNameAndType(t *testing.T) {
	object := &struct{ count int }{7}
	if count, err := Field[int](object, "count"); err != nil || *count != 7 {
		t.Errorf("got %v, %v", count, err)
	}
	if _, err := Field[string](object, "count"); err == nil {
		t.Error("read an int as a string")
	}
	for _, other := range []any{nil, 7, &struct{ size int }{}} {
		if _, err := Field[int](other, "count"); err == nil {
			t.Errorf("read a field of %#v", other)
		}
	}
}
