// Package peek reads unexported fields of Kubernetes. The API server offers no way to ask whether a CRD
// or a policy is in effect yet, and guessing with a delay would make plans both slow and unsure.
package peek

import (
	"fmt"
	"reflect"
	"unsafe"
)

// Field returns the address of a field of the struct that object points to. An error means that the
// linked Kubernetes has changed its insides.
func Field[T any](object any, name string) (*T, error) {
	if value := reflect.ValueOf(object); value.Kind() == reflect.Pointer && value.Elem().Kind() == reflect.Struct {
		if field := value.Elem().FieldByName(name); field.IsValid() && field.Type() == reflect.TypeFor[T]() {
			return (*T)(unsafe.Pointer(field.UnsafeAddr())), nil
		}
	}
	return nil, fmt.Errorf("%T has no field %s of type %s", object, name, reflect.TypeFor[T]())
}
