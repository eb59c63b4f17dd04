// Package hook lets jobtest reach a part of package sdk that users have no need of.
package hook

import "github.com/howdah/howdah/internal/wire/boundary"

// Program returns the plugin's end of an sdk.Runnable. Package sdk sets it, which is why the type
// cannot be named here.
var Program func(runnable any) boundary.Program
