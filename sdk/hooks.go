package sdk

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/howdah/howdah/internal/data/nearest"
)

type (
	withSetup[K, V any]   interface{ Setup(*Task[K, V]) error }
	withCleanup[K, V any] interface{ Cleanup(*Task[K, V]) error }
)

// withAllMethods returns the type that has the methods of both t and *t.
func withAllMethods(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer || t.Kind() == reflect.Interface {
		return t
	}
	return reflect.PointerTo(t)
}

// checkHooks refuses a Setup or Cleanup method that would otherwise be passed over in silence.
func checkHooks[T, K, V any]() error {
	t := reflect.TypeFor[T]()
	_, hasSetup := withAllMethods(t).MethodByName("Setup")
	_, hasCleanup := withAllMethods(t).MethodByName("Cleanup")
	if hasSetup && !t.Implements(reflect.TypeFor[withSetup[K, V]]()) || hasCleanup && !t.Implements(reflect.TypeFor[withCleanup[K, V]]()) {
		return fmt.Errorf("the Setup and Cleanup methods of %s must have that receiver and the type %s", t, reflect.TypeFor[func(*Task[K, V]) error]())
	}
	return nil
}

// misspeltHooks warns of each method of T that looks meant for a hook which T lacks. A name that is
// off by more than its case counts only if the method takes just a task, as Set or Clean need not.
func misspeltHooks[T, K, V any]() (warnings []string) {
	t := reflect.TypeFor[T]()
	for method := range withAllMethods(t).Methods() {
		hook, isClose := nearest.Name(method.Name, []string{"Setup", "Cleanup"})
		_, hasHook := withAllMethods(t).MethodByName(hook)
		last := method.Type.NumIn() - 1
		takesTask := 0 <= last && last <= 1 && method.Type.In(last) == reflect.TypeFor[*Task[K, V]]()
		if !hasHook && (isClose && takesTask || strings.EqualFold(method.Name, hook)) {
			warnings = append(warnings, fmt.Sprintf("Howdah never calls the method %s of %s; did you mean %s?", method.Name, t, hook))
		}
	}
	return warnings
}
