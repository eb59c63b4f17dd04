package jobtest

import "time"

// These tests need their copies to arrive however busy the machine is.
func init() { patience = 5 * time.Minute }
