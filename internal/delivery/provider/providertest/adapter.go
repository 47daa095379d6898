package providertest

import (
	"reflect"
	"testing"

	"github.com/dialvouch/dialvouch/internal/delivery/provider"
)

// Adapter is a vendor's package under test. O is its Options, which must have a BaseURL.
type Adapter[P provider.Provider, O any] struct {
	kind string
	open func(O) (P, error)
}

// AdapterOf takes the vendor's type in the settings, and the package's constructor.
func AdapterOf[P provider.Provider, O any](kind string, open func(O) (P, error)) Adapter[P, O] {
	return Adapter[P, O]{kind, open}
}

// Setup starts the vendor's Fake, and returns it with options that point at it.
func (a Adapter[P, O]) Setup(t testing.TB) (fake *Fake, options O) {
	t.Helper()
	fake = NewFake(t, a.kind)
	fake.Configure(&options)
	return fake, options
}

// Exchange sends m to a server that gives one reply.
func (a Adapter[P, O]) Exchange(t testing.TB, options O, m provider.Message, status int, body string) (provider.Result, Request) {
	t.Helper()
	address, requests := Canned(t, status, body)
	reflect.ValueOf(&options).Elem().FieldByName("BaseURL").SetString(address)
	result := Open(t, a.open, options).Send(t.Context(), m)
	return result, requests()[0]
}
